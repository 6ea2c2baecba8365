#include "control/config/host_tables.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>

#include "control/config/checks.h"

namespace leasehold::config {
namespace {

bool is_of_host(const TomlSection& section) { return section.root == "host"; }
bool begins_host(const TomlSection& section) {
  return section.starts_element && is_of_host(section);
}

Uint128 digest_of_hosts(HostTables::Sections file) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (const TomlSection& section : file) {
    if (is_of_host(section)) XXH3_128bits_update(&state, section.text.data(), section.text.size());
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(&state);
  return Uint128{digest.high64} << 64 | digest.low64;
}

}  // namespace

std::shared_ptr<const HostTables> HostTables::of(Sections file, std::span<const Host> hosts) {
  auto tables = std::make_shared<HostTables>();
  for (const TomlSection& section : file) {
    if (begins_host(section)) tables->lines_.push_back(section.line);
  }
  if (!std::ranges::equal(tables->lines_, hosts, {}, {}, &Host::line)) return nullptr;
  for (uint32_t position = 0; position < hosts.size(); ++position) {
    tables->profiles_.try_emplace(hosts[position].boot_name, position);
    if (!hosts[position].prefixes.empty()) tables->with_prefixes_.push_back(position);
    for (const Address address : hosts[position].addresses)
      tables->reservations_.emplace_back(address, position);
  }
  std::ranges::sort(tables->reservations_);
  tables->digest_ = digest_of_hosts(file);
  return tables;
}

bool HostTables::are_in(Sections file) const { return digest_of_hosts(file) == digest_; }

std::vector<uint32_t> HostTables::in_doubt(const Config& config) const {
  std::vector<uint32_t> positions = with_prefixes_;
  const std::set<std::string_view> profiles = profile_names(config);
  for (const auto& [name, position] : profiles_) {
    if (!profiles.contains(name)) positions.push_back(position);
  }
  const auto is_reservable = reservable_in(config);
  for (const auto& [address, position] : reservations_) {
    if (!is_reservable(address)) positions.push_back(position);
  }
  std::ranges::sort(positions);
  return positions;
}

std::vector<TomlSection> HostTables::reduced(Sections file, std::span<const uint32_t> positions) {
  std::vector<TomlSection> kept;
  uint32_t next = 0;
  bool keeps_host = false;
  for (const TomlSection& section : file) {
    if (begins_host(section)) keeps_host = std::ranges::binary_search(positions, next++);
    if (keeps_host || !is_of_host(section)) kept.push_back(section);
  }
  return kept;
}

std::vector<LineShift> HostTables::shifts_in(Sections file) const {
  std::vector<LineShift> shifts;
  auto former = lines_.begin();
  for (const TomlSection& section : file) {
    if (!begins_host(section)) continue;
    const LineShift shift{*former, static_cast<int>(section.line - *former)};
    if (shifts.empty() || shifts.back().by != shift.by) shifts.push_back(shift);
    ++former;
  }
  return shifts;
}

}  // namespace leasehold::config
