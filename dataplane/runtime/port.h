#pragma once

#include "dataplane/runtime/device.h"
#include "dataplane/runtime/kernel/twin.h"
#include "dataplane/runtime/port_facts.h"
#include "dataplane/runtime/ring_wire.h"

namespace leasehold {

class Gate;

// An open port. Each driver derives from it, and opens the device in its constructor.
class Port {
 public:
  Port(const PortSpec& spec, Driver driver, unsigned queues);
  virtual ~Port() = default;

  const PortFacts& facts() const { return facts_; }
  const Device& device() const { return device_; }
  // Null unless the port owns its wire.
  const Twin* twin() const { return twin_ ? &*twin_ : nullptr; }

  virtual uint64_t device_drops() const;
  virtual uint64_t device_errors() const { return 0; }
  // Asks the device, and gives the twin its carrier. Only a PCI device has a link of its own.
  virtual LinkState follow_link() { return {}; }
  // As last followed.
  virtual LinkState link() const { return {}; }
  // True for good once the kernel's interface is deleted, renamed or in another namespace.
  virtual bool has_lost_interface() { return false; }
  // Null if the driver takes calls at any time.
  virtual Gate* gate() const { return nullptr; }
  virtual RingWire* wire() { return nullptr; }

 protected:
  // Takes over the wire's other traffic.
  void create_twin(const PortSpec& spec, Mac mac = {});

  PortFacts facts_;
  Device device_;

 private:
  std::optional<Twin> twin_;
};

}  // namespace leasehold
