#include "control/formats/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "control/formats/csv/leases.h"
#include "control/formats/dhcpd/leases.h"
#include "control/formats/dnsmasq/leases.h"
#include "control/formats/kea/leases.h"
#include "control/formats/lease_reading.h"

namespace leasehold::formats {
namespace {

using WriterOptions = LeaseFileWriter::Options;

struct FormatEntry {
  std::string_view name;
  bool has_file_per_family;
  void (*read)(LeaseReading&);
  std::string (*opening)(const WriterOptions&);
  // `is_first_ipv6` is for a format that has both families in one file.
  std::string (*record)(const LeaseRecord&, const WriterOptions&, uint32_t subnet_id,
                        bool is_first_ipv6);
};

// In the order of FileFormat. Each has the folder of its name.
constexpr auto entries = std::to_array<FormatEntry>({
    {"dhcpd", true, read_dhcpd_leases,
     [](const WriterOptions& file) { return dhcpd_opening(file.family, file.server_duid); },
     [](const LeaseRecord& record, const WriterOptions& file, uint32_t, bool) {
       return dhcpd_record(record, file.now);
     }},
    {"dnsmasq", false, read_dnsmasq_leases, [](const WriterOptions&) { return std::string(); },
     [](const LeaseRecord& record, const WriterOptions& file, uint32_t, bool is_first_ipv6) {
       return (is_first_ipv6 ? dnsmasq_duid_line(file.server_duid) : "") + dnsmasq_line(record);
     }},
    {"kea", true, read_kea_leases,
     [](const WriterOptions& file) { return std::string(kea_header(file.family)); },
     [](const LeaseRecord& record, const WriterOptions& file, uint32_t subnet_id, bool) {
       return kea_row(record, file.now, subnet_id);
     }},
    {"csv", false, read_csv_leases, [](const WriterOptions&) { return std::string(csv_header); },
     [](const LeaseRecord& record, const WriterOptions&, uint32_t, bool) {
       return csv_row(record);
     }},
});

const FormatEntry& entry_of(FileFormat format) { return entries.at(static_cast<size_t>(format)); }

}  // namespace

std::optional<FileFormat> parse_format(std::string_view name) {
  const auto* found = std::ranges::find(entries, normalized(name), &FormatEntry::name);
  if (found == entries.end()) return std::nullopt;
  return static_cast<FileFormat>(found - entries.begin());
}

bool has_file_per_family(FileFormat format) { return entry_of(format).has_file_per_family; }

std::string load_lease_file(const std::string& path) {
  std::string text =
      read_text_file(path, {"a lease file", size_t{4} << 30,
                            "larger than 4 GiB; restart its server, which rewrites it smaller"});
  refuse_zero_bytes(text, path);
  return text;
}

void read_lease_file(FileFormat format, const LeaseFile& file, LeaseFileContents& findings) {
  LeaseReading reading(file, findings);
  try {
    entry_of(format).read(reading);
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

std::string LeaseFileWriter::opening() const { return entry_of(options_.format).opening(options_); }

std::string LeaseFileWriter::text_of(const LeaseRecord& record, uint32_t subnet_id) {
  const bool is_first_ipv6 = !record.address.is_v4() && !std::exchange(has_ipv6_, true);
  return entry_of(options_.format).record(record, options_, subnet_id, is_first_ipv6);
}

}  // namespace leasehold::formats
