#include "dataplane/runtime/runtime.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <deque>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "dataplane/kernel/cores.h"
#include "dataplane/kernel/ethtool.h"
#include "dataplane/kernel/pci.h"
#include "dataplane/ports/sizing.h"
#include "dataplane/runtime/eal.h"
#include "dataplane/runtime/port_slot.h"
#include "dataplane/runtime/rx_interrupt_thread.h"
#include "dataplane/runtime/worker.h"

namespace leasehold {
namespace {

static_assert(max_devices == RTE_MAX_ETHPORTS);
static_assert(max_devices <= 256, "a FrameQueue keeps a port in one byte");

auto naming_port(const PortSpec& spec, const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(fmt::format("port {}: {}", spec.interface, error.what()));
  }
}

std::vector<unsigned> queues_for(const RuntimeOptions& options) {
  if (options.workers == 0) throw Error("there are no workers; set `workers` to 1 or more");
  require_room_for_devices(options.ports);
  return plan_queues(options.ports, options.workers, [](const PortSpec& spec) {
    return naming_port(spec, [&] {
      try {
        return count_xdp_queues(spec.interface);
      } catch (const Error& error) {
        throw Error(fmt::format("{}; {}", error.what(), without_xdp));
      }
    });
  });
}

// No further than needed, because hooks inherit the limit.
void allow_descriptors(uint64_t count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp<rlim_t>(count, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

// DPDK's own account of a device that is not ready would name no remedy.
std::vector<std::string> ready_pci_devices(std::span<const PortSpec> ports) {
  std::vector<std::string> devices;
  for (const PortSpec& spec : ports) {
    for (const std::string& address : spec.pci_addresses()) {
      naming_port({.interface = address}, [&] { require_ready_for_dpdk(address); });
      devices.push_back(spec.devargs.empty() ? address : address + "," + spec.devargs);
    }
  }
  return devices;
}

}  // namespace

// In the order of their making, so that each outlives its users.
struct Runtime::Parts {
  Parts(RuntimeOptions& options, const PortNeeds& needs)
      : spin(options.spin),
        cores(options.cores),
        eal(std::move(options.log), {ready_pci_devices(options.ports), needs.heap_bytes}),
        interrupts(options.ports.size()) {}

  void open(const RuntimeOptions& options, std::span<const unsigned> queues,
            const PortNeeds& needs) {
    PortPlan plan = {.workers = options.workers, .packet_queues_in_all = 0, .spin = spin};
    if (std::ranges::count(options.ports, Driver::pci, &PortSpec::driver) != 0)
      plan.bytes_locked_for_pci = needs.heap_bytes;
    for (size_t port = 0; port < queues.size(); ++port) {
      if (options.ports[port].is_af_packet()) plan.packet_queues_in_all += queues[port];
    }
    for (const PortSpec& spec : options.ports) {
      plan.queues = queues[slots.size()];
      naming_port(spec, [&] { open_if_ready(spec, slots.emplace_back(spec, plan)); });
    }
  }

  // A packet socket cannot be bound while its interface is down, as it may be early in a boot.
  void open_if_ready(const PortSpec& spec, PortSlot& slot) {
    const std::optional<KernelInterface> interface = slot.locate_interface();
    if (interface && interface->ethernet && !interface->up && spec.is_af_packet()) return;
    if (leave_to_other_port(slot, interface)) return;
    slot.repair();
    slot.restore();
  }

  // The members of a kernel bond are one wire, which the first port to open it serves.
  bool leave_to_other_port(PortSlot& slot, const std::optional<KernelInterface>& interface) {
    const auto other = std::ranges::find_if(slots, [&](const PortSlot& each) {
      const PortFacts facts = each.facts();
      return interface && each.is_shared() && facts.fault.empty() &&
             facts.kernel_interface == interface->name;
    });
    slot.set_served_by(other != slots.end() ? other->facts().name : "");
    return other != slots.end();
  }

  // A worker has a mailbox to itself too, so a handler may hand over to any worker at all.
  void make_workers(unsigned count) {
    for (unsigned index = 0; index < count; ++index)
      workers.emplace_back(index, count, slots.size());
    for (Worker& sender : workers) {
      for (Worker& receiver : workers) sender.connect_to(receiver);
    }
  }

  // Queues are dealt out in turn, so several ports of one queue each go to several workers.
  void deal_queues(size_t port) {
    size_t dealt = 0;
    for (size_t earlier = 0; earlier < port; ++earlier) dealt += slots[earlier].facts().queues;
    const Port& opened = *slots[port].port();
    const unsigned queues = opened.facts().queues;
    std::vector<size_t>& owner = owners[port];
    owner.clear();
    for (unsigned queue = 0; queue < queues; ++queue) {
      owner.push_back((dealt + queue) % workers.size());
      workers[owner.back()].own_queue(opened, slots[port].twin(), port, queue);
    }
    for (size_t index = 0; index < workers.size(); ++index)
      workers[index].send_through(port, owner[index % queues]);
  }

  void forget_queues(size_t port) {
    for (Worker& worker : workers) worker.forget_port(port);
    owners[port].clear();
  }

  // Each worker goes near the first device that it polls, or else near the first there is.
  void choose_cores_near_devices() {
    std::vector<size_t> devices;
    for (size_t port = 0; port < slots.size(); ++port) {
      if (slots[port].facts().driver == Driver::pci) devices.push_back(port);
    }
    if (!cores.empty() || devices.empty()) return;
    std::vector<std::vector<unsigned>> near;
    for (size_t worker = 0; worker < workers.size(); ++worker) {
      const auto own = std::ranges::find_if(
          devices, [&](size_t port) { return std::ranges::count(owners[port], worker) != 0; });
      near.push_back(slots[own != devices.end() ? *own : devices.front()].facts().near_cores);
    }
    cores = choose_cores(usable_cores(), near);
  }

  RxInterruptThread& running_interrupt_thread() {
    return interrupt_thread ? *interrupt_thread : interrupt_thread.emplace();
  }

  void watch_inputs() {
    for (Worker& worker : workers) {
      for (IdleWatch* input : worker.idle_watches())
        running_interrupt_thread().watch(*input, worker.wakeup());
    }
    for (size_t port = 0; port < slots.size(); ++port) {
      if (owners[port].empty() || !slots[port].port()->facts().interrupts) continue;
      for (size_t queue = 0; queue < owners[port].size(); ++queue) {
        const int interrupt = slots[port].port()->device().interrupt_descriptor(queue);
        if (interrupt < 0) continue;
        running_interrupt_thread().watch(interrupt, workers[owners[port][queue]].wakeup(),
                                         interrupts[port]);
      }
    }
  }

  void start_threads() {
    watch_inputs();
    for (Worker& worker : workers) {
      threads.emplace_back(
          [&worker, this](const std::stop_token& stop) { worker.run(stop, spin); });
    }
    for (size_t index = 0; index < cores.size(); ++index) pin(threads.at(index), cores[index]);
  }

  void stop_threads() {
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
    interrupt_thread.reset();
  }

  // Workers take no lock, so their wiring changes only while they stand still.
  void rewire(const auto& change) {
    const std::scoped_lock lock(mutex);
    const bool were_running = !threads.empty();
    stop_threads();
    try {
      change();
      if (were_running) start_threads();
    } catch (const std::exception& failure) {
      throw WorkersStopped(fmt::format("the workers cannot go on: {}", failure.what()));
    }
  }

  std::mutex mutex;  // for the threads and their wiring
  bool spin;
  std::vector<unsigned> cores;
  Eal eal;
  std::deque<PortSlot> slots;
  std::deque<Worker> workers;
  std::array<std::vector<size_t>, max_devices> owners;  // by port and queue; none if withdrawn
  std::vector<Counter> interrupts;                      // by port
  std::optional<RxInterruptThread> interrupt_thread;
  std::vector<std::jthread> threads;
};

Runtime::Runtime(RuntimeOptions options) {
  const std::vector<unsigned> queues = queues_for(options);
  const PortNeeds needs = needs_of(options.ports, queues, options.workers);
  allow_descriptors(needs.descriptors);
  parts_ = std::make_unique<Parts>(options, needs);
  parts_->open(options, queues, needs);
  parts_->make_workers(options.workers);
  for (size_t port = 0; port < options.ports.size(); ++port) {
    if (parts_->slots[port].port() != nullptr) parts_->deal_queues(port);
  }
  parts_->choose_cores_near_devices();
}

Runtime::~Runtime() { stop(); }

void Runtime::start(std::span<PacketHandler* const> handlers) {
  const std::scoped_lock lock(parts_->mutex);
  if (handlers.size() != parts_->workers.size() || !parts_->threads.empty()) {
    throw std::logic_error("a runtime starts when stopped, with one handler for each worker");
  }
  for (size_t index = 0; index < handlers.size(); ++index) {
    parts_->workers[index].serve(*handlers[index]);
  }
  parts_->start_threads();
}

void Runtime::stop() {
  const std::scoped_lock lock(parts_->mutex);
  parts_->stop_threads();
}

// The device closes, like it opens, while the workers serve the other ports.
bool Runtime::withdraw_if_faulty(uint16_t port) {
  if (parts_->owners.at(port).empty()) return false;
  PortSlot& slot = parts_->slots.at(port);
  std::string fault = slot.inspect();
  if (fault.empty()) return false;
  parts_->rewire([&] { parts_->forget_queues(port); });
  slot.withdraw(std::move(fault));
  return true;
}

bool Runtime::awaits_interface(uint16_t port) {
  PortSlot& slot = parts_->slots.at(port);
  if (!slot.is_shared()) return false;
  const std::optional<KernelInterface> interface = slot.locate_interface();
  return parts_->leave_to_other_port(slot, interface) || !interface || !interface->up;
}

void Runtime::repair(uint16_t port) {
  PortSlot& slot = parts_->slots.at(port);
  slot.repair();
  parts_->rewire([&] {
    parts_->deal_queues(port);
    slot.restore();
  });
}

LinkState Runtime::follow_link(uint16_t port) { return parts_->slots.at(port).follow_link(); }

std::vector<PortFacts> Runtime::ports() const {
  std::vector<PortFacts> facts;
  for (const PortSlot& slot : parts_->slots) facts.push_back(slot.facts());
  return facts;
}

PortCounters Runtime::counters(uint16_t port) const {
  PortCounters total = parts_->slots.at(port).counters();
  total.interrupts = parts_->interrupts[port].get();
  for (const Worker& worker : parts_->workers) {
    const QueueCounters& tally = worker.tally(port);
    total.received += tally.received.get();
    total.sent += tally.sent.get();
    total.transmit_full += tally.transmit_full.get();
    total.no_buffer += tally.no_buffer.get();
    total.hand_over_full += tally.hand_over_full.get();
    total.to_twin += tally.to_twin.get();
    total.from_twin += tally.from_twin.get();
    total.twin_drops += tally.twin_drops.get();
  }
  return total;
}

LinkState Runtime::link(uint16_t port) const { return parts_->slots.at(port).link(); }

const std::vector<unsigned>& Runtime::cores() const { return parts_->cores; }

RingWire& Runtime::wire(uint16_t port) {
  RingWire* wire = parts_->slots.at(port).port()->wire();
  if (wire == nullptr) throw std::logic_error("only a ring port has its wire in the process");
  return *wire;
}

}  // namespace leasehold
