#pragma once

#include <filesystem>
#include <optional>

#include "control/services/service.h"

namespace leasehold::services {

// Keeps [dnsmasq] lease-file current, for the programs that read it. Nothing is read back from it.
class LeaseFileService final : public Service {
 public:
  // A server that is alone writes the file once more at its end. In a cluster that would keep the
  // next active node waiting.
  LeaseFileService(const server::ServerView& server, sys::Warnings& warnings,
                   std::filesystem::path path, bool is_alone = false);
  ~LeaseFileService() override;

  void start() override;
  void stop() override { thread_.reset(); }

  // Both write the file if it is out of date, but the first only if it is missing. The second
  // returns how long to rest. A failure is a warning.
  void write_if_missing();
  std::chrono::microseconds step();

 private:
  void write(Bytes server_duid);

  const server::ServerView& server_;
  sys::Warning warning_;
  const std::filesystem::path path_;
  const bool is_alone_;
  bool has_started_ = false;
  std::optional<std::pair<Seq, Buffer>> written_;  // the last event, and the server's DUID
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
