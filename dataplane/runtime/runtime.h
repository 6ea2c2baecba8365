#pragma once

#include <functional>
#include <memory>

#include "dataplane/engine/service.h"
#include "dataplane/runtime/port_facts.h"
#include "dataplane/runtime/port_spec.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold {

struct RuntimeOptions {
  std::vector<PortSpec> ports;  // a Frame's port is an index into these
  unsigned workers = 1;
  bool spin = false;  // never sleep, at the price of a core for each worker
  // Gets DPDK's error messages, a line at a time, on any thread.
  std::function<void(std::string_view)> log;
  // One for each worker. Without them, workers are pinned only if there is a PCI port.
  std::vector<unsigned> cores;
};

// The ports, and the threads that poll them. A process has one at a time.
class Runtime {
 public:
  // Opens every port, or throws Error. DPDK starts a thread here, which inherits the signal mask.
  explicit Runtime(RuntimeOptions options);
  ~Runtime();

  // Runs one poll loop for each service. There are as many as workers, and they live until stop().
  void start(std::span<Service* const> services);
  void stop();

  // These three are for one thread. Closing and reopening each halt the workers for as long as it
  // takes to start a thread; their frames wait in the rings meanwhile.
  //
  // Closes an af-xdp or af-packet port whose interface has gone. True if it did.
  bool close_if_lost(uint16_t port);
  // Whether the port is closed, and an interface of its name is up.
  bool can_reopen(uint16_t port) const;
  // Opens a closed port as at the start, or throws Error.
  void reopen(uint16_t port);

  // As each was last opened. Any thread may ask.
  std::vector<PortFacts> ports() const;
  // Totals since the port first opened. Any thread may ask.
  PortCounters counters(uint16_t port) const;
  // Asks a PCI device whether it has a link, and gives its twin the same carrier.
  LinkState follow_link(uint16_t port);
  // As last followed. Any thread may ask.
  LinkState link(uint16_t port) const;
  // Those that the workers are pinned to; empty if they are not.
  const std::vector<unsigned>& cores() const;
  // The far end of a port whose driver is Driver::rings.
  RingWire& wire(uint16_t port);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace leasehold
