#pragma once

#include "dataplane/snapshot/host.h"

namespace leasehold::formats::dnsmasq {

// The value of a dhcp-host, or one line of a hosts file.
struct HostLine {
  std::vector<Mac> macs;
  std::optional<MacPattern> pattern;  // with no MAC, client-id or address beside it
  std::vector<Buffer> client_ids;
  std::vector<std::string> tags;  // that it sets
  std::vector<Address> addresses;
  std::string name;
  Seconds lease_time = 0;
  bool ignored = false;
};

// Throws a ConfigError, also for what dnsmasq can do and a Host cannot.
HostLine parse_host_line(std::string_view line, unsigned number);

// "52:54:00:*:*:*"
std::string to_string(MacPattern pattern);

}  // namespace leasehold::formats::dnsmasq
