#pragma once

#include "control/dnsmasq/file_watch.h"

namespace leasehold::dnsmasq {

// Keeps a Mirror of the hosts and options files of [dnsmasq]. It writes to none of them.
class Files {
 public:
  explicit Files(const DnsmasqConfig& config) : watch_(config) {}

  // Reads the files that have changed. If there are none, it waits that long for one.
  void refresh(std::chrono::milliseconds at_most);
  // For any thread: all files are read again, also those that changed behind a link.
  void reread() { is_told_to_reread_ = true; }

  Mirror& mirror() { return mirror_; }
  std::vector<std::string> problems() const;

 private:
  FileWatch watch_;
  Mirror mirror_;
  std::atomic<bool> is_told_to_reread_{false};
};

}  // namespace leasehold::dnsmasq
