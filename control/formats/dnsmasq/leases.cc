#include "control/formats/dnsmasq/leases.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/text_file.h"
#include "control/formats/lease_reading.h"

namespace leasehold::formats {
namespace {

std::string_view or_star(std::string_view field) { return field.empty() ? "*" : field; }
std::string_view unless_star(std::string_view field) { return field == "*" ? "" : field; }

// Another link than Ethernet has its type in front, as in 20-00:01:02.
Buffer hardware_in(std::string_view text) {
  const bool has_type = text.size() > 2 && text.find_last_of('-') == 2;
  return has_type ? hex_field("the hardware address", text.substr(3)) : ethernet_field(text);
}

void read_lease(std::span<const std::string_view, 5> fields, LeaseReading& reading) {
  const uint64_t ends = number_field("the end", fields[0], uint64_t{infinite} * 2);
  const std::string_view holder = fields[1];
  LeaseRecord record{.address = address_field(fields[2]),
                     .ends = ends == 0 ? infinite : clamped_time(ends),
                     .identifier = hex_field("the client-id", unless_star(fields[4])),
                     .hostname = std::string(unless_star(fields[3]))};
  if (record.address.is_v4()) {
    set_hardware(record, hardware_in(holder));
  } else if (holder.starts_with('T')) {
    return reading.skip(Skip::not_a_lease, leased_text(record));
  } else {
    record.iaid = static_cast<uint32_t>(number_field("the IAID", holder));
  }
  reading.add(record);
}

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

void read_dnsmasq_leases(LeaseReading& reading) {
  constexpr size_t max_line = 4096;
  while (const auto line = reading.take_line()) {
    const std::vector<std::string_view> fields = split(line->substr(0, max_line), " \t\r");
    const std::string kind = normalized(fields.at(0));
    if (kind == "vendorclass" || kind == "agent-info") continue;  // kept for leasequeries
    if (kind == "duid" && fields.size() == 2) {
      reading.set_server_duid(hex_field("the server's DUID", fields[1]));
    } else if (fields.size() == 5 && line->size() <= max_line) {
      read_lease(std::span(fields).first<5>(), reading);
    } else {
      throw Malformed(fmt::format(
          "{} is not of the form END MAC ADDRESS NAME CLIENT-ID; check the file and --from",
          in_quotes(*line)));
    }
  }
}

std::string copy_aside_name(const std::string& path, unsigned number) {
  return path + ".before-leasehold" + (number > 1 ? fmt::format("-{}", number) : "");
}

unsigned copies_aside(const std::string& path) {
  unsigned count = 0;
  while (file_exists(copy_aside_name(path, count + 1))) ++count;
  return count;
}

}  // namespace leasehold::formats
