#pragma once

#include <mutex>

#include "dataplane/kernel/kernel_tap.h"
#include "dataplane/runtime/shared_interface.h"

namespace leasehold {

// One configured port, through all its faults. It keeps what outlives a Port: the interface's
// identity or the twin, and the device's counts.
class PortSlot {
 public:
  // It begins out of service.
  PortSlot(PortSpec spec, const PortPlan& plan);

  // These are for one thread.
  //
  // Null only while it is out of service.
  Port* port() const { return port_.get(); }
  // Null unless the port owns its wire.
  const KernelTap* twin() const { return twin_ ? &*twin_ : nullptr; }
  // Asks the device, and passes the news on through the twin.
  LinkState follow_link();
  // Brings the facts up to date. Returns why it has stopped receiving; empty if it has not.
  std::string inspect();
  // Once no worker polls it.
  void withdraw(std::string fault);
  bool is_shared() const { return shared_.has_value(); }
  // The one that it would open now, unless that is missing or the port owns its wire.
  std::optional<KernelInterface> locate_interface();
  // While it is out of service. Empty if no other port has its wire.
  void set_served_by(std::string port);
  // Throws Error, and may be tried again.
  void repair();
  // Once workers poll it again. It brings the facts up to date.
  void restore();

  // Any thread may ask these.
  PortFacts facts() const;
  // Only the device's own.
  PortCounters counters() const;
  // As last followed.
  LinkState link() const;

 private:
  void open();
  void close();
  void keep_twin();
  PortFacts current_facts() const;

  PortSpec spec_;
  PortPlan plan_;
  std::optional<SharedInterface> shared_;
  std::unique_ptr<Port> port_;
  std::optional<KernelTap> twin_;
  enum class Repair : uint8_t { none, same_port, new_port } repair_ = Repair::none;

  mutable std::mutex mutex_;  // while the facts name a fault, other threads leave the port alone
  PortFacts facts_;
  LinkState link_;
  PortCounters earlier_;  // what to add to the device's counts
};

}  // namespace leasehold
