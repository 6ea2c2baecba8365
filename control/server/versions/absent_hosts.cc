#include "control/server/versions/absent_hosts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "control/server/versions/boot_switches.h"

namespace leasehold::server {
namespace {

constexpr std::string_view absent_prefix = "host-absent/";

std::vector<std::string> machine_keys(const Host& host) {
  if (host.macs.empty()) return {fmt::format("{}name/{}", absent_prefix, host.name)};
  std::vector<std::string> keys;
  keys.reserve(host.macs.size());
  for (const Mac mac : host.macs)
    keys.push_back(fmt::format("{}{}", absent_prefix, to_string(mac)));
  return keys;
}

}  // namespace

AbsentHosts::AbsentHosts(const Store& store, int64_t wall_ms, WriteBatch& batch)
    : wall_ms_(wall_ms), batch_(batch) {
  store.scan_documents(absent_prefix, [&](std::string_view key, std::string_view value) {
    const int64_t since = parse_decimal<int64_t>(value).value_or(0);
    if (since + kept_s < wall_ms / 1000) return batch.erase(std::string(key));
    keys_.emplace(key);
  });
}

void AbsentHosts::note(const Host& gone) {
  if (gone.switched.lasting != profile_id(disk_profile)) return;
  for (const std::string& key : machine_keys(gone)) {
    keys_.insert(key);
    batch_.put(key, std::to_string(wall_ms_ / 1000));
  }
}

bool AbsentHosts::take_back(Host& host, const Snapshot& next) {
  if (empty()) return false;
  bool is_known = false;
  for (const std::string& key : machine_keys(host)) {
    if (keys_.erase(key) == 0) continue;
    batch_.erase(key);
    is_known = true;
  }
  if (!is_known) return false;
  host.switch_boot({.lasting = profile_id(disk_profile)});
  boot_switches::put(batch_, host, {}, next, wall_ms_);
  return true;
}

void follow_absent_hosts(const HostIndex& before, Snapshot& next, AbsentHosts absent) {
  before.for_each([&](const Host& host) {
    if (host.switched.lasting != 0 && next.hosts->by_name(host.name) == nullptr) absent.note(host);
  });
  if (absent.empty()) return;
  std::vector<const Host*> replaced;
  std::vector<Host> switched;
  next.hosts->for_each([&](const Host& host) {
    if (before.by_name(host.name) != nullptr) return;
    if (Host copy = host; absent.take_back(copy, next)) {
      replaced.push_back(&host);
      switched.push_back(std::move(copy));
    }
  });
  next.hosts =
      std::make_shared<const HostIndex>(next.hosts->changed(replaced, std::move(switched)));
}

}  // namespace leasehold::server
