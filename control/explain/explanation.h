#pragma once

#include <functional>

#include "control/explain/decoded.h"
#include "control/explain/dry_run.h"
#include "dataplane/snapshot/host_index.h"

namespace leasehold::explain {

// What a step rests on.
struct Setting {
  struct OptionKey {
    Family family;
    uint16_t code;
    unsigned pool_line = 0;  // of a subnet's setting: the pool that may set it instead
  };

  std::string key;    // "subnet.pool.known-only"; empty for none
  unsigned line = 0;  // of its table; 0 if it is in no file
  std::string file;   // empty for the configuration file
  std::optional<OptionKey> option;
};

// The engine's decision on one request, in words.
struct Explanation {
  struct Step {
    std::string topic;  // request, link, host, class, lease, pool, address, boot, option or server
    std::string text;
    Setting setting;
  };

  std::vector<Step> steps;
  std::optional<Decoded> request;
  std::optional<Decoded> reply;
  // Why the client gets no address, or nothing to boot, and the step that tells of it.
  Drop reason = Drop::none;
  size_t cause = 0;

  void add(std::string topic, std::string text, Setting setting = {}) {
    steps.push_back({std::move(topic), std::move(text), std::move(setting)});
  }
  // Makes the last step the cause, unless there is one.
  void blame(Drop why) {
    if (reason != Drop::none) return;
    reason = why;
    cause = steps.size() - 1;
  }
  // "OFFER of 10.0.0.100, with the boot file ipxe.efi."
  std::string outcome() const;
};

// `load` puts a link's addresses into the dry run's table, once the link is known.
Explanation explain(DryRun& dry_run, Frame frame, const std::function<void(const Link&)>& load);

// The steps from the reply's address on.
void explain_reply(Explanation& explanation, const HostIndex& hosts, const Request& request,
                   const Place& place);

// A host's setting lies in the configuration file, in a file of [dnsmasq], or in none.
inline Setting setting_of(const HostIndex& hosts, const Host& host, const std::string& key) {
  if (host.listing) return {"dnsmasq", host.listing->line, host.listing->file};
  return {"host." + key, hosts.line_of(host)};
}

}  // namespace leasehold::explain
