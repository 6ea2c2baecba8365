#include <fmt/chrono.h>

#include "control/formats/dhcpd/leases.h"
#include "control/formats/dhcpd/lexer.h"

namespace leasehold::formats {
namespace {

std::string dhcpd_date(Seconds time) {
  return time == infinite ? "never" : fmt::format("{:%w %Y/%m/%d %T}", fmt::gmtime(time));
}

std::string_view binding_state(const LeaseRecord& record) {
  return record.is_lease() ? "active" : "abandoned";
}

std::string client_of(const LeaseRecord& record) {
  std::string text;
  const auto add = [&](std::string_view statement, Bytes value) {
    if (!value.empty()) text += fmt::format("  {} {};\n", statement, dhcpd_string(text_of(value)));
  };
  if (record.mac) text += fmt::format("  hardware ethernet {};\n", to_string(record.mac));
  add("uid", record.identifier);
  add("set vendor-class-identifier =", bytes_of(record.vendor_class));
  add("option agent.circuit-id", bytes_of(record.circuit_id));
  add("option agent.remote-id", bytes_of(record.remote_id));
  add("client-hostname", bytes_of(plain_hostname(record)));
  return text;
}

std::string dhcpd_lease4(const LeaseRecord& record, Seconds now) {
  return fmt::format(
      "lease {0} {{\n  starts {1};\n  ends {2};\n  cltt {1};\n  binding state {3};\n"
      "  next binding state free;\n{4}}}\n",
      to_string(record.address), dhcpd_date(std::min(now, record.ends)), dhcpd_date(record.ends),
      binding_state(record), record.is_lease() ? client_of(record) : "");
}

// An IA is named by its IAID, in the byte order that the file declares, and then the DUID.
std::string dhcpd_lease6(const LeaseRecord& record, Seconds now) {
  constexpr size_t least_duid_size = 3;
  Buffer name(4 + std::max(record.identifier.size(), least_duid_size));
  store(name.data(), record.iaid);
  std::ranges::copy(record.identifier, name.begin() + 4);
  const bool is_prefix = record.prefix_length != 0;
  return fmt::format(
      "{0} {1} {{\n  cltt {2};\n  {3} {4} {{\n    binding state {5};\n    preferred-life {6};\n"
      "    max-life {6};\n    ends {7};\n  }}\n}}\n",
      is_prefix ? "ia-pd" : "ia-na", dhcpd_string(text_of(name)), dhcpd_date(now),
      is_prefix ? "iaprefix" : "iaaddr", leased_text(record), binding_state(record),
      remaining(now, record.ends), dhcpd_date(record.ends));
}

}  // namespace

std::string dhcpd_opening(Family family, Bytes server_duid) {
  std::string text = "authoring-byte-order little-endian;\n";
  if (family == Family::v6)
    text += fmt::format("server-duid {};\n", dhcpd_string(text_of(server_duid)));
  return text;
}

std::string dhcpd_record(const LeaseRecord& record, Seconds now) {
  return record.address.is_v4() ? dhcpd_lease4(record, now) : dhcpd_lease6(record, now);
}

}  // namespace leasehold::formats
