#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/seconds.h"

struct pcap;

namespace leasehold::leasectl {

// Frames from a capture file or an interface. It sends nothing. Every failure throws Error.
class Capture {
 public:
  struct Packet {
    Buffer frame;  // Ethernet
    Seconds time;
  };

  // pcap or pcapng, of Ethernet or of `tcpdump -i any`.
  static Capture from_file(const std::string& path);
  // The DHCP of both directions, also what is meant for other machines.
  static Capture from_interface(const std::string& name);

  // Nothing at the end of a file, or if an interface has nothing right now.
  std::optional<Packet> next();
  int descriptor() const;
  // Frames that the kernel had no room for.
  uint64_t lost() const;

 private:
  Capture(pcap* handle, std::string name);
  [[noreturn]] void fail(const std::string& remedy) const;

  std::unique_ptr<pcap, void (*)(pcap*)> handle_;
  std::string name_;
};

}  // namespace leasehold::leasectl
