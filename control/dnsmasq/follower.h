#pragma once

#include <chrono>
#include <memory>

#include "control/config/config.h"

namespace leasehold {
class Configurator;
class Warnings;
}  // namespace leasehold

namespace leasehold::dnsmasq {

class Files;

// Keeps the snapshot in force in step with the hosts and options files of [dnsmasq].
class Follower {
 public:
  // The configurator's first snapshot has the files. `warnings` may be null.
  Follower(const DnsmasqConfig& config, Configurator& configurator, Warnings* warnings);
  ~Follower();

  bool has_files() const { return files_ != nullptr; }
  // Brings the changes into force. If there are none, it waits that long for one.
  void step(std::chrono::milliseconds at_most);
  // For any thread: all files are read again.
  void reread();

 private:
  void report() const;

  Configurator& configurator_;
  Warnings* warnings_;
  std::unique_ptr<Files> files_;
  uint32_t version_ = 0;  // of the snapshot that the files were last held against
};

}  // namespace leasehold::dnsmasq
