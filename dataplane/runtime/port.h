#pragma once

#include "base/address.h"
#include "dataplane/ports/port_facts.h"
#include "dataplane/runtime/device.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold {

class QuiesceGuard;

// What a driver is told beside its PortSpec.
struct PortPlan {
  unsigned queues = 1;
  unsigned workers = 1;
  // The af-packet ports share what may be locked with each other, and with PCI devices.
  unsigned packet_queues_in_all = 1;
  uint64_t bytes_locked_for_pci = 0;
  bool spin = false;
};

// What is known of a port before its device opens.
PortFacts basic_facts(const PortSpec& spec, Driver driver, unsigned queues);

// An open port. Each driver derives from it, and opens the device in its constructor.
class Port {
 public:
  Port(const PortSpec& spec, Driver driver, unsigned queues);
  virtual ~Port() = default;

  const PortFacts& facts() const { return facts_; }
  const Device& device() const { return device_; }

  virtual uint64_t device_drops() const;
  virtual uint64_t device_errors() const { return 0; }
  // Only a PCI device has a link and a MAC of its own.
  virtual LinkState read_link() { return {}; }
  virtual Mac own_mac() const { return {}; }
  // Null if the driver takes calls at any time.
  virtual QuiesceGuard* quiesce_guard() const { return nullptr; }
  virtual RingWire* wire() { return nullptr; }

  // True for good once the kernel's interface is deleted, or has left for another namespace.
  virtual bool has_lost_interface() { return false; }
  // Why it has stopped receiving, other than that; empty if it has not.
  virtual std::string find_fault() { return {}; }
  // While no worker polls it. False if that takes a new Port. Throws Error.
  virtual bool repair() { return false; }

  // The rest is for a queue's worker.
  //
  // If polling the queue costs a system call: what becomes readable with a frame. Else negative.
  virtual int descriptor(uint16_t /*queue*/) const { return -1; }
  // Whether either of the two calls below does anything.
  virtual bool needs_care() const { return false; }
  // On each turn.
  virtual void poll(uint16_t /*queue*/) const {}
  // Whether further replies would crowd out the host's own frames. It costs a system call.
  virtual bool is_congested() const { return false; }

 protected:
  PortFacts facts_;
  Device device_;
};

}  // namespace leasehold
