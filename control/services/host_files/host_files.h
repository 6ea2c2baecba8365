#pragma once

#include "control/services/host_files/file_watch.h"

namespace leasehold::services {

// Keeps a HostFileContents of the hosts and options files of [dnsmasq]. It writes to none of them.
class HostFiles {
 public:
  explicit HostFiles(const config::DnsmasqConfig& config) : watch_(config) {}

  // Reads the files that have changed. If there are none, it waits that long for one.
  void refresh(std::chrono::milliseconds at_most);
  // For any thread: all files are read again, also those that changed behind a link.
  void reread() { is_told_to_reread_ = true; }

  HostFileContents& parsed() { return parsed_; }
  std::vector<std::string> problems() const;

 private:
  FileWatch watch_;
  HostFileContents parsed_;
  std::atomic<bool> is_told_to_reread_{false};
};

}  // namespace leasehold::services
