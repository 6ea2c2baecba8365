#pragma once

#include "control/rehearsal/explanation.h"
#include "dataplane/snapshot/host_index.h"

namespace leasehold {

// A host's setting lies in the configuration file, in a file of [dnsmasq], or in none.
inline Setting setting_of(const HostIndex& hosts, const Host& host, const std::string& key) {
  if (host.listing) return {"dnsmasq", host.listing->line, host.listing->file};
  return {"host." + key, hosts.line_of(host)};
}

}  // namespace leasehold
