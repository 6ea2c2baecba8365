#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include "dataplane/engine/packet_handler.h"
#include "dataplane/ports/port_facts.h"
#include "dataplane/ports/port_spec.h"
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

// The workers were halted and could not go on, so no port is served.
class WorkersStopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The ports, and the threads that poll them. A process has one at a time.
class Runtime {
 public:
  // Opens every port that does not await its interface, or throws Error. DPDK starts a thread here,
  // which inherits the signal mask.
  explicit Runtime(RuntimeOptions options);
  ~Runtime();

  // Runs one poll loop for each handler. There are as many as workers, and they live until stop().
  void start(std::span<PacketHandler* const> handlers);
  void stop();

  // These four are for one thread. Withdrawing and repairing each halt the workers for as long as
  // it takes to start a thread; their frames wait in the rings meanwhile. They may throw
  // WorkersStopped.
  //
  // Takes a port that has stopped receiving out of service. True if it did; its facts say why.
  bool withdraw_if_faulty(uint16_t port);
  // Whether the interface of a withdrawn port is missing, down, or served by another port.
  bool awaits_interface(uint16_t port);
  // Puts a withdrawn port back into service, or throws Error.
  void repair(uint16_t port);
  // Asks a PCI device in service whether it has a link, and gives its twin the same carrier.
  LinkState follow_link(uint16_t port);

  // Any thread may ask these three.
  std::vector<PortFacts> ports() const;
  // Totals since the port first opened.
  PortCounters counters(uint16_t port) const;
  // As last followed.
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
