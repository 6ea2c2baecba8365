#include "dataplane/runtime/runtime.h"

#include <fmt/core.h>

#include <thread>

#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/eal.h"
#include "dataplane/runtime/worker.h"
#include "lease-db/error.h"

namespace leasehold {

// In the order of their making, so that each outlives its users.
struct Runtime::Parts {
  explicit Parts(RuntimeOptions& options) : spin(options.spin), eal(std::move(options.log)) {}

  void open(const PortSpec& spec, unsigned worker_count) {
    try {
      claims.push_back(claim_port(spec));
      facts.push_back(ports.emplace_back(open_port(spec, worker_count))->facts());
    } catch (const Error& error) {
      throw Error(fmt::format("port {}: {}", spec.interface, error.what()));
    }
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
      }
      for (size_t index = 0; index < workers.size(); ++index) {
        workers[index].send_through(port, owner(index % queues));
      }
      dealt += queues;
    }
  }

  bool spin;
  Eal eal;
  std::vector<Descriptor> claims;
  std::vector<std::unique_ptr<Port>> ports;
  std::vector<PortFacts> facts;
  std::deque<Worker> workers;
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
}

void Runtime::stop() {
  for (std::jthread& thread : parts_->threads) thread.request_stop();
  parts_->threads.clear();
}

const std::vector<PortFacts>& Runtime::ports() const { return parts_->facts; }

PortCounters Runtime::counters(uint16_t port) const {
  PortCounters total = {.device_drops = parts_->ports.at(port)->device_drops()};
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

RingWire& Runtime::wire(uint16_t port) {
  RingWire* wire = parts_->ports.at(port)->wire();
  if (wire == nullptr) throw std::logic_error("only a ring port has its wire in the process");
  return *wire;
}

}  // namespace leasehold
