#pragma once

#include <mutex>

#include "dataplane/runtime/kernel/twin.h"
#include "dataplane/runtime/shared_interface.h"

namespace leasehold {

// One configured port, through all its faults. It keeps what outlives a Port: the interface's
// identity or the twin, and the device's counts.
class PortSlot {
 public:
  // Opens the port, or throws Error. One that awaits its interface begins out of service.
  PortSlot(PortSpec spec, const PortPlan& plan);

  // These are for one thread.
  //
  // Null only while it is out of service.
  Port* port() const { return port_.get(); }
  // Null unless the port owns its wire.
  const Twin* twin() const { return twin_ ? &*twin_ : nullptr; }
  // Asks the device, and passes the news on through the twin.
  LinkState follow_link();
  // Why it has stopped receiving; empty if it has not.
  std::string find_fault();
  // Once no worker polls it.
  void withdraw(std::string fault);
  bool awaits_interface() { return shared_ && !shared_->is_up(); }
  // Throws Error, and may be tried again.
  void mend();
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
  std::optional<Twin> twin_;
  enum class Remedy : uint8_t { none, mend_port, new_port } remedy_ = Remedy::none;

  mutable std::mutex mutex_;  // while the facts name a fault, other threads leave the port alone
  PortFacts facts_;
  LinkState link_;
  PortCounters earlier_;  // what to add to the device's counts
};

}  // namespace leasehold
