#pragma once

#include <map>
#include <optional>

#include "control/server/versions/boot_switches.h"
#include "control/services/service.h"

namespace leasehold::services {

// Ends each `host boot --once` when that boot is over. The boot begins with the first request of
// firmware or iPXE, since the system that ran before may still renew. It is over when a system
// asks after that, or when nothing has asked for a while: an installer may be given its address.
class BootOnceService final : public Service {
 public:
  static constexpr Seconds silence_that_ends = 300;

  explicit BootOnceService(server::ServerControl& server) : server_(server) {}

  void start() override;
  void stop() override { thread_.reset(); }

  // Returns how long to rest.
  std::chrono::microseconds step();

 private:
  // The last request of firmware or iPXE. It is stored, so that a boot outlasts a restart.
  struct Boot {
    uint32_t version = 0;  // of the --once that it belongs to
    Seq seq = 0;           // 0 on a proxy subnet
    Seconds time = 0;
    Mac mac;
    Address address;
  };
  using Reasons = std::map<std::string, std::string>;  // by the host's name

  void load();
  void follow_version(server::WriteBatch& batch);
  void read_events(server::WriteBatch& batch);
  void note(Seq seq, Seconds time, Change change, server::WriteBatch& batch);
  void read_proxy_decisions(server::WriteBatch& batch);
  void begin(const std::string& host, const Boot& boot, server::WriteBatch& batch);
  void end_boots();
  bool would_boot_it_again(const Host& host, const Snapshot& snapshot) const;

  server::ServerControl& server_;
  std::optional<Seconds> started_;
  uint32_t version_ = 0;
  Seq read_ = 0;
  std::map<std::string, server::boot_switches::Once, std::less<>> pending_;
  std::map<std::string, Boot, std::less<>> begun_;
  Reasons over_;
  std::optional<sys::PeriodicThread> thread_;
};

}  // namespace leasehold::services
