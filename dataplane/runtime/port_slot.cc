#include "dataplane/runtime/port_slot.h"

#include "dataplane/runtime/drivers/drivers.h"

namespace leasehold {
namespace {

std::unique_ptr<Port> open_own_wire(const PortSpec& spec, const PortPlan& plan) {
  switch (spec.driver) {
    case Driver::tap: return open_tap(spec, plan);
    case Driver::memif: return open_memif(spec, plan);
    case Driver::pci: return (spec.bond == BondMode::none ? open_pci : open_bond)(spec, plan);
    default: return open_rings(spec, plan);
  }
}

}  // namespace

PortSlot::PortSlot(PortSpec spec, const PortPlan& plan)
    : spec_(std::move(spec)),
      plan_(plan),
      facts_(basic_facts(spec_, spec_.is_af_packet() ? Driver::af_packet : spec_.driver,
                         plan.queues)) {
  facts_.fault = "its interface was not ready at the start";
  if (!spec_.is_shared()) return;
  shared_.emplace(spec_.interface);
  facts_.kernel_interface = spec_.interface;
}

LinkState PortSlot::follow_link() {
  LinkState now = port_->read_link();
  const LinkState before = link();
  if (now.up != before.up && twin_) twin_->set_carrier(now.up);
  // The switches must learn that the MAC is behind another cable.
  if (now.up && now.members != before.members) twin_->announce();
  const std::scoped_lock lock(mutex_);
  return link_ = std::move(now);
}

std::string PortSlot::inspect() {
  repair_ = Repair::new_port;
  std::string fault = shared_ ? shared_->find_move(*port_) : "";
  if (!fault.empty()) return fault;
  repair_ = Repair::same_port;
  fault = port_->find_fault();
  if (!fault.empty()) return fault;
  repair_ = Repair::none;
  if (twin_ && !twin_->name()) return "its twin has vanished";
  restore();  // for a new name
  return {};
}

void PortSlot::withdraw(std::string fault) {
  {
    const std::scoped_lock lock(mutex_);
    facts_.fault = std::move(fault);
    earlier_.device_drops += port_->device_drops();
    earlier_.device_errors += port_->device_errors();
  }
  if (repair_ == Repair::new_port) close();
}

std::optional<KernelInterface> PortSlot::locate_interface() {
  return shared_ ? shared_->locate() : std::nullopt;
}

void PortSlot::set_served_by(std::string port) {
  const std::scoped_lock lock(mutex_);
  if (!port.empty()) facts_.kernel_interface.clear();
  facts_.served_by = std::move(port);
}

void PortSlot::repair() {
  if (port_ && repair_ == Repair::same_port && !port_->repair()) close();
  repair_ = Repair::none;
  if (!port_) open();
  keep_twin();
}

// The device's counts may have gone on, or begun again.
void PortSlot::restore() {
  PortFacts facts = current_facts();
  const std::scoped_lock lock(mutex_);
  if (!facts_.fault.empty()) {
    earlier_.device_drops -= port_->device_drops();
    earlier_.device_errors -= port_->device_errors();
  }
  facts_ = std::move(facts);
}

PortFacts PortSlot::facts() const {
  const std::scoped_lock lock(mutex_);
  return facts_;
}

PortCounters PortSlot::counters() const {
  const std::scoped_lock lock(mutex_);
  if (!facts_.fault.empty()) return earlier_;
  return {.device_drops = earlier_.device_drops + port_->device_drops(),
          .device_errors = earlier_.device_errors + port_->device_errors()};
}

LinkState PortSlot::link() const {
  const std::scoped_lock lock(mutex_);
  return link_;
}

void PortSlot::open() {
  port_ = shared_ ? shared_->open(spec_, plan_) : open_own_wire(spec_, plan_);
}

void PortSlot::close() {
  port_.reset();
  if (shared_) shared_->release();
}

// It stays through a fault of the device, and so do the sockets that the host has bound to it.
void PortSlot::keep_twin() {
  const bool needs_one = !shared_ && (spec_.driver != Driver::rings || !spec_.twin.empty());
  if (!needs_one || (twin_ && twin_->name())) return;
  twin_.reset();
  twin_.emplace(spec_, port_->own_mac());
  if (!link().up) twin_->set_carrier(false);
}

PortFacts PortSlot::current_facts() const {
  PortFacts facts = port_->facts();
  if (shared_) shared_->describe(facts);
  if (twin_) facts.kernel_interface = twin_->name().value_or(facts_.kernel_interface);
  return facts;
}

}  // namespace leasehold
