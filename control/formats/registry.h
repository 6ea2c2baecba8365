#pragma once

#include <functional>

#include "control/formats/lease_list.h"
#include "control/formats/skips.h"

// The lease files of other servers, and Leasehold's own CSV.

namespace leasehold::formats {

enum class FileFormat : uint8_t { dhcpd, dnsmasq, kea, csv };

std::optional<FileFormat> parse_format(std::string_view name);

struct LeaseFile {
  std::string_view name;
  std::string_view text;
  bool may_be_truncated = false;  // a last record that is cut short is skipped, and is no error
  std::function<void(size_t bytes_read)> progress;
};

// What one or more files hold.
struct LeaseFileContents {
  LeaseList records;
  Skips skips;
  Buffer server_duid;
};

// As UTF-8 with plain line ends. Throws Error.
std::string load_lease_file(const std::string& path);

// Throws Error, with the line and the cause, unless all of the file is understood.
void read_lease_file(FileFormat format, const LeaseFile& file, LeaseFileContents& findings);

// Makes a file's text from records that come in the order of their addresses.
class LeaseFileWriter {
 public:
  struct Options {
    FileFormat format = FileFormat::csv;
    Family family = Family::v4;  // for a format that has a file for each
    Seconds now = 0;             // in Unix time
    Buffer server_duid;
  };

  explicit LeaseFileWriter(Options options) : options_(std::move(options)) {}

  std::string opening() const;
  // The subnet's number is for Kea.
  std::string text_of(const LeaseRecord& record, uint32_t subnet_id = 0);

 private:
  Options options_;
  bool has_ipv6_ = false;
};

bool has_file_per_family(FileFormat format);

}  // namespace leasehold::formats
