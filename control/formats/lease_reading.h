#pragma once

#include <stdexcept>

#include "control/formats/registry.h"
#include "control/formats/text_cursor.h"

// What the readers of all formats have in common.

namespace leasehold::formats {

// A place in a file, and where its records go.
class LeaseReading : public TextCursor {
 public:
  LeaseReading(const LeaseFile& file, LeaseFileContents& findings);

  // Begins a record with the next line that is neither blank nor a comment.
  std::optional<std::string_view> take_line();

  void begin_record() { record_line_ = line(); }
  void add(const LeaseRecord& record);
  void skip(Skip reason, std::string example) { findings_.skips[reason].add(std::move(example)); }
  void set_server_duid(Buffer duid);

  size_t record_line() const { return record_line_; }
  // Whether the file has ended with nothing to close what was taken last.
  bool is_cut_short() const { return rest().empty() && has_records_; }
  // From here on the file is known to be of the right kind.
  void recognise() { has_records_ = true; }

 private:
  const LeaseFile& file_;
  LeaseFileContents& findings_;

  size_t record_line_ = 1;
  bool has_records_ = false;
};

// These throw Malformed. `what` names the field.
[[noreturn]] void reject_field(std::string_view what, std::string_view text, std::string_view form);
uint64_t number_field(std::string_view what, std::string_view text, uint64_t most = UINT32_MAX);
Buffer hex_field(std::string_view what, std::string_view text);
Address address_field(std::string_view text);
// An address, or an IPv6 prefix with its length.
void set_leased(LeaseRecord& record, std::string_view text);
void set_prefix_length(LeaseRecord& record, uint64_t length);
// Call it once the identifier is set: another link's address stands in for a missing one.
void set_hardware(LeaseRecord& record, Buffer hardware);
Buffer ethernet_field(std::string_view text);

// A time beyond the lease clock's last, in the year 2106, is infinite.
Seconds clamped_time(uint64_t unix_time);
// From year, month, day, hour, minute and second in UTC, between any of `separators`.
std::optional<Seconds> parse_utc(std::string_view text, std::string_view separators);

}  // namespace leasehold::formats
