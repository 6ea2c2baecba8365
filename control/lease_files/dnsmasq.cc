#include "control/lease_files/dnsmasq.h"

#include <fmt/core.h>

namespace leasehold {
namespace {

std::string_view or_star(std::string_view field) { return field.empty() ? "*" : field; }

}  // namespace

std::string dnsmasq_line(const LeaseRecord& record) {
  if (!record.is_lease() || record.prefix_length != 0) return {};
  std::string holder = std::to_string(record.iaid);
  if (record.address.is_v4()) holder = record.mac ? to_string(record.mac) : "00-";
  const std::string_view name = plain_hostname(record);  // dnsmasq adds the domain by itself
  return fmt::format("{} {} {} {} {}\n", record.ends == infinite ? 0 : record.ends, holder,
                     to_string(record.address), or_star(name.substr(0, name.find('.'))),
                     or_star(to_hex(record.identifier)));
}

std::string dnsmasq_duid_line(Bytes server_duid) {
  return fmt::format("duid {}\n", to_hex(server_duid));
}

}  // namespace leasehold
