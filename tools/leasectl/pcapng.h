#pragma once

#include <cstdio>
#include <memory>

#include "base/bytes.h"

namespace leasehold::leasectl {

// Writes Ethernet frames with a comment each, which libpcap cannot. Every failure throws Error.
class PcapngWriter {
 public:
  // "-" is standard output.
  explicit PcapngWriter(const std::string& path);

  // It is on its way at once, for a reader at the end of a pipe.
  void write(Bytes frame, int64_t unix_time_ms, std::string_view comment);

 private:
  void write_block(uint32_t type, Bytes body);

  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace leasehold::leasectl
