#include "dataplane/runtime/runtime.h"

#include <fmt/core.h>
#include <rte_ethdev.h>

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
      : spin(options.spin),
        cores(options.cores),
        eal(std::move(options.log), ready_pci_addresses(options.ports)),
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
  void deal_queues() {
    unsigned dealt = 0;
    for (size_t port = 0; port < ports.size(); ++port) {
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
      dealt += queues;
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

  bool spin;
  std::vector<unsigned> cores;
  Eal eal;
  std::vector<Descriptor> claims;
  std::vector<std::unique_ptr<Port>> ports;
  std::vector<PortFacts> facts;
  std::deque<Worker> workers;
  std::vector<HardwareQueue> hardware_queues;
  std::vector<Counter> interrupts;  // by port
  std::optional<Waker> waker;
  std::vector<std::jthread> threads;
};

Runtime::Runtime(RuntimeOptions options) : parts_(std::make_unique<Parts>(options)) {
  if (options.workers == 0) throw Error("there are no workers; set `workers` to 1 or more");
  if (options.ports.size() > RTE_MAX_ETHPORTS) {
    throw Error(fmt::format("DPDK takes {} ports; serve the rest as VLANs, or from another server",
                            RTE_MAX_ETHPORTS));
  }
  for (const PortSpec& spec : options.ports) parts_->open(spec, options.workers);
  parts_->make_workers(options.workers);
  parts_->deal_queues();
  parts_->choose_cores_near_devices();
}

Runtime::~Runtime() { stop(); }

void Runtime::start(std::span<Service* const> services) {
  if (services.size() != parts_->workers.size() || !parts_->threads.empty()) {
    throw std::logic_error("a runtime starts when stopped, with one service for each worker");
  }
  for (size_t index = 0; index < services.size(); ++index) {
    parts_->workers[index].serve(*services[index]);
  }
  for (Worker& worker : parts_->workers) {
    parts_->threads.emplace_back(
        [&worker, spin = parts_->spin](const std::stop_token& stop) { worker.run(stop, spin); });
  }
  for (size_t index = 0; index < parts_->cores.size(); ++index) {
    pin(parts_->threads.at(index), parts_->cores[index]);
  }
  parts_->wake_on_interrupts(services);
}

void Runtime::stop() {
  for (std::jthread& thread : parts_->threads) thread.request_stop();
  parts_->threads.clear();
  parts_->waker.reset();
}

const std::vector<PortFacts>& Runtime::ports() const { return parts_->facts; }

PortCounters Runtime::counters(uint16_t port) const {
  PortCounters total = {.device_drops = parts_->ports.at(port)->device_drops(),
                        .device_errors = parts_->ports[port]->device_errors(),
                        .interrupts = parts_->interrupts[port].get()};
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

LinkState Runtime::link(uint16_t port) const { return parts_->ports.at(port)->link(); }

const std::vector<unsigned>& Runtime::cores() const { return parts_->cores; }

RingWire& Runtime::wire(uint16_t port) {
  RingWire* wire = parts_->ports.at(port)->wire();
  if (wire == nullptr) throw std::logic_error("only a ring port has its wire in the process");
  return *wire;
}

}  // namespace leasehold
