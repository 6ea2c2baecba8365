#pragma once

#include "control/cluster/other_clusters.h"
#include "control/config/config.h"
#include "control/daemon/port_watch.h"
#include "control/server/index/store_index.h"
#include "control/server/lease_clock.h"
#include "control/sys/network/watcher.h"
#include "control/sys/warnings.h"
#include "dataplane/runtime/runtime.h"

namespace leasehold::daemon {

// What the process keeps for as long as it runs, whether it answers clients or stands by.
struct ProcessContext {
  const config::Config& running;  // the [server], [[port]] and [cluster] that it started with
  const std::string file_name;
  sys::Warnings& warnings;
  sys::Warning& lost_file;  // of the store, which a standby has too
  Store& store;
  server::StoreIndex& index;
  server::LeaseClock& clock;
  Runtime& runtime;
  const std::unique_ptr<cluster::OtherClusters> other_clusters =
      running.server.cluster ? std::make_unique<cluster::OtherClusters>(*running.server.cluster)
                             : nullptr;

  std::vector<std::string> kernel_interfaces() const {
    std::vector<std::string> names;
    for (const PortFacts& port : runtime.ports()) names.push_back(port.kernel_interface);
    return names;
  }
  Network network() const { return with_offloads(sys::read_network(kernel_interfaces()), runtime); }
};

}  // namespace leasehold::daemon
