#include <fmt/core.h>

#include "control/server/change_rejected.h"
#include "control/server/versions/boot_switches.h"
#include "control/server/versions/host_change.h"
#include "control/server/versions/host_errors.h"
#include "control/server/versions/mass_change.h"

namespace leasehold::server {
namespace {

std::vector<BootChange::Target> targets_of(const BootChange& change, const HostIndex& hosts) {
  if (!change.selector) return change.targets;
  std::vector<BootChange::Target> targets;
  hosts.for_each([&](const Host& host) {
    if (change.selector->selects(host)) targets.emplace_back(change.selected).host = host.name;
  });
  if (targets.empty()) throw ChangeRejected({no_host_with(*change.selector)});
  std::ranges::sort(targets, {}, &BootChange::Target::host);
  return targets;
}

const Host& host_to_switch(const std::string& name, const Snapshot& snapshot) {
  const Host* host = snapshot.hosts->by_name(name);
  if (host == nullptr) throw ChangeRejected({no_such_host(name)});
  if (host->listing) throw ChangeRejected({change_it_where_it_is(*host, snapshot)});
  return *host;
}

Host switched_as(const BootChange::Target& target, Host host, const Topology& topology) {
  const auto checked = [&](const std::string& name) {
    const ProfileId id = profile_id(name);
    if (id != 0 && topology.profile(id) == nullptr) throw ChangeRejected({no_such_profile(name)});
    return id;
  };
  if (!target.once.empty() && topology.share != PairShare::all) {
    throw ChangeRejected({fmt::format(
        "a pair cannot boot host \"{}\" once: the server that did not answer that boot would "
        "answer the next one the same way; switch the profile on both servers, and back on both",
        host.name)});
  }
  host.switch_boot(
      {target.lasting ? checked(*target.lasting) : host.switched.lasting, checked(target.once)});
  if (host.switched.lasting == 0) checked(host.boot_name);
  return host;
}

// "to installer for one boot, and then to disk"
std::string switch_text(const BootChange::Target& target, const Host& host,
                        const Topology& topology) {
  const ProfileId lasting = host.lasting_boot();
  std::string text =
      "to " + (lasting != 0 ? topology.profile(lasting)->name : "its class's or subnet's profile");
  if (!target.once.empty())
    text = fmt::format("to {} for one boot, and then {}", target.once, text);
  return target.reason.empty() ? text : fmt::format("{}, since {}", text, target.reason);
}

}  // namespace

HostPlan plan_boot(const BootChange& change, const Snapshot& current, int64_t wall_ms) {
  const Topology& topology = *current.topology;
  HostPlan plan{current};
  ++plan.next.version;
  std::vector<const Host*> replaced;
  std::vector<Host> switched;
  Share share{"network-boot", "hosts", 0, current.hosts->size(), many_hosts};
  for (const BootChange::Target& target : targets_of(change, *current.hosts)) {
    const Host& old = host_to_switch(target.host, current);
    Host host = switched_as(target, old, topology);
    if (host.switched == old.switched) {
      ++plan.counts.unchanged;
      continue;
    }
    if (host.boot != old.boot && host.boot != profile_id(disk_profile)) ++share.hit;
    boot_switches::put(plan.batch, host, old.switched, plan.next, wall_ms);
    plan.records.push_back({"switched", "host " + host.name, switch_text(target, host, topology)});
    replaced.push_back(&old);
    switched.push_back(std::move(host));
  }
  require_confirmation({&share, 1}, change.terms, plan.warnings);
  plan.counts.updated = switched.size();
  plan.next.hosts =
      std::make_shared<const HostIndex>(current.hosts->changed(replaced, std::move(switched)));
  return plan;
}

}  // namespace leasehold::server
