#include "control/formats/csv/leases.h"

#include <fmt/chrono.h>

#include "base/text.h"
#include "control/formats/csv/columns.h"

namespace leasehold::formats {
namespace {

constexpr std::string_view escape_mark = "\\x";

// No separator that a spreadsheet may split at, and no first character that begins a formula.
std::string as_cell(std::string_view text) {
  std::string cell;
  for (const char c : to_printable(bytes_of(text))) {
    const std::string_view unsafe = cell.empty() ? ",;\" =+-@" : ",;\" ";
    if (unsafe.find(c) == std::string_view::npos) {
      cell += c;
    } else {
      cell += fmt::format("{}{:02x}", escape_mark, static_cast<int>(c));
    }
  }
  return cell;
}

State state_in(std::string_view text) {
  for (const State state : {State::active, State::draining, State::declined}) {
    if (normalized(text) == to_string(state)) return state;
  }
  reject_field("the state", text, "active, draining or declined");
}

// RFC 3339 §5.6, in UTC and whole seconds.
Seconds end_in(std::string_view text) {
  if (normalized(text) == "never") return infinite;
  for (const std::string_view zone : {"Z", "+00:00"}) {
    if (!text.ends_with(zone)) continue;
    if (const auto time = parse_utc(text.substr(0, text.size() - zone.size()), "-T :"))
      return *time;
  }
  reject_field("the end", text, "in UTC, like 2031-04-05T06:07:08Z, or never");
}

LeaseRecord record_in(const Columns& row) {
  const auto text = [&](std::string_view name) {
    return unescaped(row.optional(name), escape_mark);
  };
  LeaseRecord record{.state = state_in(row.required("state")),
                     .ends = end_in(row.required("ends")),
                     .hostname = text("hostname"),
                     .circuit_id = text("circuit-id"),
                     .remote_id = text("remote-id"),
                     .vendor_class = text("vendor-class")};
  set_leased(record, row.required("address"));
  if (record.address.is_v4()) {
    record.identifier = hex_field("the client-id", row.optional("client-id"));
  } else {
    record.identifier = hex_field("the DUID", row.required("duid"));
    record.iaid = static_cast<uint32_t>(number_field("the IAID", row.required("iaid")));
  }
  if (const auto mac = row.optional("mac"); !mac.empty()) set_hardware(record, ethernet_field(mac));
  return record;
}

}  // namespace

std::string csv_row(const LeaseRecord& record) {
  const std::string identifier = to_hex(record.identifier);
  return fmt::format(
      "{},{},{},{},{},{},{},{},{}\n", leased_text(record), record.mac ? to_string(record.mac) : "",
      to_string(record.state),
      record.ends == infinite ? "never" : fmt::format("{:%FT%TZ}", fmt::gmtime(record.ends)),
      record.address.is_v4() ? identifier + ",," : fmt::format(",{},{}", identifier, record.iaid),
      as_cell(record.hostname), as_cell(record.circuit_id), as_cell(record.remote_id),
      as_cell(record.vendor_class));
}

void read_csv_leases(LeaseReading& reading) {
  for (Columns row(reading, split(csv_header, ",\n")); row.next_row();) reading.add(record_in(row));
}

}  // namespace leasehold::formats
