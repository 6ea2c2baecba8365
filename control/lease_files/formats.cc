#include "control/lease_files/formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "control/config/spelling.h"
#include "control/lease_files/csv.h"
#include "control/lease_files/dhcpd.h"
#include "control/lease_files/dnsmasq.h"
#include "control/lease_files/kea.h"
#include "control/lease_files/reading.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

constexpr auto format_names = std::to_array<std::string_view>({"dhcpd", "dnsmasq", "kea", "csv"});
constexpr std::array readers{read_dhcpd, read_dnsmasq, read_kea, read_csv};

}  // namespace

std::optional<LeaseFormat> parse_lease_format(std::string_view name) {
  const auto* found = std::ranges::find(format_names, folded(name));
  if (found == format_names.end()) return std::nullopt;
  return static_cast<LeaseFormat>(found - format_names.begin());
}

void read_lease_file(LeaseFormat format, const LeaseFile& file, LeaseFindings& findings) {
  LeaseReading reading(file, findings);
  try {
    readers.at(static_cast<size_t>(format))(reading);
  } catch (const Malformed& fault) {
    if (!reading.is_cut_short()) {
      throw Error(fmt::format("{}:{}: {}", file.name, reading.line(), fault.what()));
    }
    const std::string place = fmt::format("{}:{}", file.name, reading.record_line());
    if (file.may_be_truncated) return findings.skips[Skip::truncated].add(place);
    throw Error(
        fmt::format("{}: the file ends in a record that is not whole: {}\nif its server was killed "
                    "while writing, add --allow-truncated; otherwise copy the file again",
                    place, fault.what()));
  }
}

std::string LeaseFileWriter::opening() const {
  switch (options_.format) {
    case LeaseFormat::dhcpd: return dhcpd_opening(options_.family, options_.server_duid);
    case LeaseFormat::kea: return std::string(kea_header(options_.family));
    case LeaseFormat::csv: return std::string(csv_header);
    default: return {};
  }
}

std::string LeaseFileWriter::text_of(const LeaseRecord& record, uint32_t subnet_id) {
  switch (options_.format) {
    case LeaseFormat::dhcpd: return dhcpd_record(record, options_.now);
    case LeaseFormat::kea: return kea_row(record, options_.now, subnet_id);
    case LeaseFormat::csv: return csv_row(record);
    default: break;
  }
  if (record.address.is_v4() || std::exchange(has_ipv6_, true)) return dnsmasq_line(record);
  return dnsmasq_duid_line(options_.server_duid) + dnsmasq_line(record);
}

}  // namespace leasehold
