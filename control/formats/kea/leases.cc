#include "control/formats/kea/leases.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text_file.h"
#include "control/formats/csv/columns.h"

namespace leasehold::formats {
namespace {

enum class KeaState : uint8_t { assigned, declined, reclaimed, released, registered };
enum class KeaType : uint8_t { address, temporary, prefix };

template <class Enum>
Enum choice_in(std::string_view what, std::string_view text, Enum last) {
  return static_cast<Enum>(number_field(what, text, static_cast<uint64_t>(last)));
}

// A lifetime of 0 marks a lease that was deleted.
State state_of(KeaState state, uint64_t lifetime) {
  if (lifetime == 0) return State::ended;
  if (state == KeaState::declined) return State::declined;
  return state == KeaState::assigned ? State::active : State::ended;
}

// False for what is no lease of an address or prefix.
bool read_ia(const Columns& row, LeaseRecord& record) {
  record.identifier = hex_field("duid", row.required("duid"));
  if (std::ranges::all_of(record.identifier, std::logical_not())) record.identifier.clear();
  record.iaid = static_cast<uint32_t>(number_field("iaid", row.required("iaid")));
  const KeaType type = choice_in("lease_type", row.required("lease-type"), KeaType::prefix);
  if (type == KeaType::prefix)
    set_prefix_length(record, number_field("prefix_len", row.required("prefix-len"), 128));
  return type != KeaType::temporary;
}

void read_row(const Columns& row, LeaseReading& reading) {
  const uint64_t lifetime = number_field("valid_lifetime", row.required("valid-lifetime"));
  const uint64_t expire = number_field("expire", row.required("expire"), uint64_t{infinite} * 2);
  const KeaState state = choice_in("state", row.required("state"), KeaState::registered);
  LeaseRecord record{.address = address_field(row.required("address")),
                     .state = state_of(state, lifetime),
                     .ends = lifetime == infinite ? infinite : clamped_time(expire),
                     .hostname = unescaped(row.optional("hostname"), "&#x")};
  if (record.hostname.ends_with('.')) record.hostname.pop_back();
  if (record.address.is_v4()) {
    record.identifier = hex_field("client_id", row.required("client-id"));
  } else if (!read_ia(row, record) || state == KeaState::registered) {
    return reading.skip(Skip::not_a_lease, leased_text(record));
  }
  set_hardware(record, hex_field("hwaddr", row.required("hwaddr")));
  reading.add(record);
}

}  // namespace

std::string_view kea_header(Family family) {
  if (family == Family::v4) {
    return "address,hwaddr,client_id,valid_lifetime,expire,subnet_id,fqdn_fwd,fqdn_rev,hostname,"
           "state,user_context\n";
  }
  return "address,duid,valid_lifetime,expire,subnet_id,pref_lifetime,lease_type,iaid,prefix_len,"
         "fqdn_fwd,fqdn_rev,hostname,hwaddr,state,user_context,hwtype,hwaddr_source\n";
}

// The lease counts as renewed just now, for the time that it has left. Kea keeps no client with a
// declined address.
std::string kea_row(const LeaseRecord& record, Seconds now, uint32_t subnet_id) {
  const bool is_lease = record.is_lease();
  const Seconds lifetime = std::max<Seconds>(remaining(now, record.ends), 1);
  const uint64_t expire = uint64_t{now} + lifetime;
  const std::string mac = is_lease && record.mac ? to_string(record.mac) : "";
  const std::string identifier = is_lease ? to_hex(record.identifier) : "";
  const std::string_view name = is_lease ? plain_hostname(record) : "";
  const auto state = static_cast<int>(is_lease ? KeaState::assigned : KeaState::declined);
  if (record.address.is_v4()) {
    return fmt::format("{},{},{},{},{},{},0,0,{},{},\n", to_string(record.address), mac, identifier,
                       lifetime, expire, subnet_id, name, state);
  }
  const bool is_prefix = record.prefix_length != 0;
  return fmt::format("{},{},{},{},{},{},{},{},{},0,0,{},{},{},,{}\n", to_string(record.address),
                     identifier.empty() ? "00:00:00" : identifier, lifetime, expire, subnet_id,
                     lifetime, static_cast<int>(is_prefix ? KeaType::prefix : KeaType::address),
                     record.iaid, is_prefix ? record.prefix_length : 128, name, mac, state,
                     mac.empty() ? "," : "1,0");
}

void read_kea_leases(LeaseReading& reading) {
  for (Columns row(reading); row.next_row();) read_row(row, reading);
}

std::vector<std::string> with_older_kea_files(const std::vector<std::string>& paths) {
  const auto is_older = [&](const std::filesystem::path& path) {
    const std::filesystem::path suffix = path.extension();
    return (suffix == ".1" || suffix == ".2" || suffix == ".completed") &&
           std::ranges::count(paths, std::filesystem::path(path).replace_extension().string()) != 0;
  };
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    if (is_older(path)) continue;
    const bool is_merged = file_exists(path + ".completed");
    for (const char* suffix : is_merged ? std::vector{".completed"} : std::vector{".2", ".1"}) {
      if (file_exists(path + suffix)) all.push_back(path + suffix);
    }
    all.push_back(path);
  }
  return all;
}

Buffer kea_server_duid_beside(const std::string& path) {
  const std::string id_path = std::filesystem::path(path).replace_filename("kea-dhcp6-serverid");
  if (!file_exists(id_path)) return {};
  const std::string text = load_lease_file(id_path);
  const std::vector<std::string_view> words = split(text, " \n");
  if (auto duid = words.size() == 1 ? parse_hex(words[0]) : std::nullopt) return *duid;
  throw Error(id_path + ": not a DUID in hex; give the DUID with --duid");
}

}  // namespace leasehold::formats
