#include "control/services/neighbours/neighbour_service.h"

namespace leasehold::services {

NeighbourService::NeighbourService(server::ServerControl& server, sys::Warnings& warnings,
                                   const Network& network)
    : server_(server), warning_(warnings, "listener") {
  server::NeighbourMonitor& monitor = server.neighbours();
  listener_.emplace(prober_, std::bind_front(&server::NeighbourMonitor::seen, &monitor),
                    std::bind_front(&server::NeighbourMonitor::answered, &monitor));
  listener_->follow(network);
  monitor.set_prober(&prober_);
}

void NeighbourService::start() {
  thread_.emplace(
      "neighbours", [this] { return server_.neighbours().step(); }, &server_.wakeups().neighbours);
}

void NeighbourService::stop() {
  thread_.reset();
  server_.neighbours().set_prober(nullptr);
  listener_.reset();
}

void NeighbourService::follow(const Network& network) {
  try {
    listener_->follow(network);
    warning_.clear();
  } catch (const Error& failure) {
    warning_.raise(failure.what());
  }
}

}  // namespace leasehold::services
