#pragma once

#include <optional>

#include "control/services/host_files/host_files.h"
#include "control/services/service.h"

namespace leasehold::services {

bool has_host_files(const config::DnsmasqConfig& config);

// Keeps the snapshot in force in step with the hosts and options files of [dnsmasq]. The server's
// first snapshot has them too.
class HostFileService final : public Service, private server::ConfigObserver {
 public:
  // `warnings` may be null.
  HostFileService(server::ServerControl& server, sys::Warnings* warnings,
                  const config::DnsmasqConfig& config);
  ~HostFileService() override;

  void start() override;
  void stop() override { thread_.reset(); }
  void reload() override { files_.reread(); }
  // Brings the changes into force. If there are none, it waits that long for one.
  void step(std::chrono::milliseconds at_most);

 private:
  void complete(Snapshot& first) override;
  void report_problems();

  server::ServerControl& server_;
  std::optional<sys::Warning> warning_;
  HostFiles files_;
  uint32_t version_ = 0;  // of the snapshot that the files were last checked against
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
