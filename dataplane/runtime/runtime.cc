#include "dataplane/runtime/runtime.h"

#include <fmt/core.h>
#include <rte_ethdev.h>

#include <deque>
#include <mutex>
#include <thread>

#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/eal.h"
#include "dataplane/runtime/kernel/cores.h"
#include "dataplane/runtime/kernel/pci.h"
#include "dataplane/runtime/waker.h"
#include "dataplane/runtime/worker.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

void naming_port(const PortSpec& spec, const auto& step) {
  try {
    step();
  } catch (const Error& error) {
    throw Error(fmt::format("port {}: {}", spec.interface, error.what()));
  }
}

// DPDK's own account of a device that is not ready would name no remedy.
std::vector<std::string> ready_pci_addresses(std::span<const PortSpec> ports) {
  std::vector<std::string> addresses;
  for (const PortSpec& spec : ports) {
    if (spec.driver != Driver::pci) continue;
    naming_port(spec, [&] { require_ready_for_dpdk(spec.interface); });
    addresses.push_back(spec.interface);
  }
  return addresses;
}

}  // namespace

// In the order of their making, so that each outlives its users.
struct Runtime::Parts {
  struct HardwareQueue {
    size_t port;
    uint16_t queue;
    size_t worker;
  };

  explicit Parts(RuntimeOptions& options)
      : specs(options.ports),
        spin(options.spin),
        cores(options.cores),
        eal(std::move(options.log), ready_pci_addresses(options.ports)),
        earlier_drops(options.ports.size()),
        interrupts(options.ports.size()) {}

  void open(const PortSpec& spec, unsigned worker_count) {
    naming_port(spec, [&] {
      claims.push_back(claim_port(spec));
      facts.push_back(ports.emplace_back(open_port(spec, worker_count))->facts());
    });
  }

  // A worker has a mailbox to itself too, so a service may hand over to any worker at all.
  void make_workers(unsigned count) {
    for (unsigned index = 0; index < count; ++index)
      workers.emplace_back(index, count, ports.size());
    for (Worker& sender : workers) {
      for (Worker& receiver : workers) sender.connect_to(receiver);
    }
  }

  // Queues are dealt out like cards, so several ports of one queue each go to several workers.
  void deal_queues(size_t port) {
    unsigned dealt = 0;
    for (const PortFacts& earlier : std::span(facts).first(port)) dealt += earlier.queues;
    const unsigned queues = facts[port].queues;
    const auto owner = [&](unsigned queue) { return (dealt + queue) % workers.size(); };
    for (unsigned queue = 0; queue < queues; ++queue) {
      workers[owner(queue)].own_queue(*ports[port], port, queue);
      if (facts[port].driver != Driver::pci) continue;
      hardware_queues.push_back({port, static_cast<uint16_t>(queue), owner(queue)});
    }
    for (size_t index = 0; index < workers.size(); ++index) {
      workers[index].send_through(port, owner(index % queues));
    }
  }

  // Each worker goes near the first device that it polls, or else near the first there is.
  void choose_cores_near_devices() {
    if (!cores.empty() || hardware_queues.empty()) return;
    std::vector<std::vector<unsigned>> near;
    for (size_t worker = 0; worker < workers.size(); ++worker) {
      auto own = std::ranges::find(hardware_queues, worker, &HardwareQueue::worker);
      if (own == hardware_queues.end()) own = hardware_queues.begin();
      near.push_back(cores_near(facts[own->port].name));
    }
    cores = choose_cores(usable_cores(), near);
  }

  void wake_on_interrupts(std::span<Service* const> services) {
    for (const auto& [port, queue, worker] : hardware_queues) {
      const int interrupt = rte_eth_dev_rx_intr_ctl_q_get_fd(ports[port]->device().id(), queue);
      if (!facts[port].interrupts || interrupt < 0) continue;
      if (!waker) waker.emplace();
      waker->watch(interrupt, services[worker]->doorbell(), interrupts[port]);
    }
  }

  void start_threads() {
    for (Worker& worker : workers) {
      threads.emplace_back(
          [&worker, this](const std::stop_token& stop) { worker.run(stop, spin); });
    }
    for (size_t index = 0; index < cores.size(); ++index) pin(threads.at(index), cores[index]);
  }

  void stop_threads() {
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
  }

  // Workers take no lock, so their wiring changes only while they stand still.
  void rewire(const auto& change) {
    const std::scoped_lock lock(mutex);
    const bool were_running = !threads.empty();
    stop_threads();
    change();
    if (were_running) start_threads();
  }

  std::mutex mutex;  // for the threads, and the ports with their facts
  std::vector<PortSpec> specs;
  bool spin;
  std::vector<unsigned> cores;
  Eal eal;
  std::vector<Descriptor> claims;
  std::vector<std::unique_ptr<Port>> ports;  // null while closed
  std::vector<PortFacts> facts;
  std::deque<Worker> workers;
  std::vector<HardwareQueue> hardware_queues;
  std::vector<uint64_t> earlier_drops;  // by port: of the devices that it had before
  std::vector<Counter> interrupts;      // by port
  std::optional<Waker> waker;
  std::vector<std::jthread> threads;
};

Runtime::Runtime(RuntimeOptions options) : parts_(std::make_unique<Parts>(options)) {
  if (options.workers == 0) throw Error("there are no workers; set `workers` to 1 or more");
  static_assert(RTE_MAX_ETHPORTS <= 256, "a FrameQueue keeps a port in one byte");
  if (options.ports.size() > RTE_MAX_ETHPORTS) {
    throw Error(fmt::format("DPDK takes {} ports; serve the rest as VLANs, or from another server",
                            RTE_MAX_ETHPORTS));
  }
  for (const PortSpec& spec : options.ports) parts_->open(spec, options.workers);
  parts_->make_workers(options.workers);
  for (size_t port = 0; port < options.ports.size(); ++port) parts_->deal_queues(port);
  parts_->choose_cores_near_devices();
}

Runtime::~Runtime() { stop(); }

void Runtime::start(std::span<Service* const> services) {
  const std::scoped_lock lock(parts_->mutex);
  if (services.size() != parts_->workers.size() || !parts_->threads.empty()) {
    throw std::logic_error("a runtime starts when stopped, with one service for each worker");
  }
  for (size_t index = 0; index < services.size(); ++index) {
    parts_->workers[index].serve(*services[index]);
  }
  parts_->start_threads();
  parts_->wake_on_interrupts(services);
}

void Runtime::stop() {
  const std::scoped_lock lock(parts_->mutex);
  parts_->stop_threads();
  parts_->waker.reset();
}

// The device closes, like it opens, while the workers serve the other ports.
bool Runtime::close_if_lost(uint16_t port) {
  std::unique_ptr<Port>& slot = parts_->ports.at(port);
  if (!slot || !slot->has_lost_interface()) return false;
  std::unique_ptr<Port> lost;
  parts_->rewire([&] {
    for (Worker& worker : parts_->workers) worker.forget_port(port);
    parts_->earlier_drops[port] += slot->device_drops();
    lost = std::move(slot);
  });
  lost.reset();
  parts_->claims[port] = Descriptor();
  return true;
}

bool Runtime::can_reopen(uint16_t port) const {
  return !parts_->ports.at(port) && is_up(parts_->specs[port].interface);
}

void Runtime::reopen(uint16_t port) {
  const PortSpec& spec = parts_->specs.at(port);
  Descriptor claim = claim_port(spec);
  std::unique_ptr<Port> opened = open_port(spec, parts_->workers.size());
  parts_->claims[port] = std::move(claim);
  parts_->rewire([&] {
    parts_->facts[port] = opened->facts();
    parts_->ports[port] = std::move(opened);
    parts_->deal_queues(port);
  });
}

std::vector<PortFacts> Runtime::ports() const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->facts;
}

PortCounters Runtime::counters(uint16_t port) const {
  const std::scoped_lock lock(parts_->mutex);
  PortCounters total = {.device_drops = parts_->earlier_drops.at(port),
                        .interrupts = parts_->interrupts[port].get()};
  if (const auto& open = parts_->ports[port]) {
    total.device_drops += open->device_drops();
    total.device_errors = open->device_errors();
  }
  for (const Worker& worker : parts_->workers) {
    const Tally& tally = worker.tally(port);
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

LinkState Runtime::follow_link(uint16_t port) { return parts_->ports.at(port)->follow_link(); }

LinkState Runtime::link(uint16_t port) const {
  const std::scoped_lock lock(parts_->mutex);
  return parts_->ports.at(port) ? parts_->ports[port]->link() : LinkState{.up = false};
}

const std::vector<unsigned>& Runtime::cores() const { return parts_->cores; }

RingWire& Runtime::wire(uint16_t port) {
  RingWire* wire = parts_->ports.at(port)->wire();
  if (wire == nullptr) throw std::logic_error("only a ring port has its wire in the process");
  return *wire;
}

}  // namespace leasehold
