#pragma once

#include <chrono>

#include "base/descriptor.h"
#include "dataplane/kernel/interfaces.h"
#include "dataplane/runtime/port.h"

namespace leasehold {

// The interface of a port that the kernel keeps too. It is followed when it is renamed, is made
// again, or joins a bond or leaves one.
class SharedInterface {
 public:
  explicit SharedInterface(std::string name) : name_(std::move(name)) {}

  // Claims it, and opens the driver that `spec` names. After the first time, af-packet stands in
  // for an af-xdp that does not open. Throws Error.
  std::unique_ptr<Port> open(const PortSpec& spec, const PortPlan& plan);
  // Once its port is closed.
  void release() { claim_ = Descriptor(); }

  // Why its open port must be closed and opened anew; empty if it need not.
  std::string find_move(Port& port);
  // The one to open now.
  std::optional<KernelInterface> locate();
  // Its names, as last seen.
  void describe(PortFacts& facts) const;

 private:
  using Time = std::chrono::steady_clock;

  std::unique_ptr<Port> open_xdp(const PortSpec& spec, const PortPlan& plan,
                                 const KernelInterface& interface);

  std::string name_;
  KernelInterface named_;   // the last to bear that name; its index is 0 once it has gone
  KernelInterface served_;  // the same, or its bond
  Descriptor claim_;
  bool was_open_ = false;
  std::string fallback_reason_;
  std::optional<Time::time_point> stranger_seen_;  // the XDP program that af-packet stands in for
};

}  // namespace leasehold
