#pragma once

#include <filesystem>

#include "control/core/core.h"
#include "control/log/warnings.h"

namespace leasehold::events {

// Keeps [dnsmasq] lease-file current, for the programs that read it. Nothing is read back from it.
class LeaseFile {
 public:
  // Call it once a snapshot is in force, and before the first client is answered. A file that is
  // missing is written at once.
  LeaseFile(const Core& core, Warnings& warnings, std::filesystem::path path);
  ~LeaseFile();

  // Writes the file if it is out of date, and returns how long to rest. A failure is a warning.
  std::chrono::microseconds step();

 private:
  bool is_missing() const;
  void write(Bytes server_duid);

  const Core& core_;
  Warnings& warnings_;
  const std::filesystem::path path_;
  std::optional<std::pair<Seq, Buffer>> written_;  // the last event, and the server's DUID
};

}  // namespace leasehold::events
