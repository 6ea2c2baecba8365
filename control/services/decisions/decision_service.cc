#include "control/services/decisions/decision_service.h"

#include "control/server/decisions/decision_memory.h"
#include "control/services/decisions/request_lines.h"
#include "control/sys/log.h"

namespace leasehold::services {
namespace {

// A worker records at most one queue's worth in this time, so this bounds the cost of a flood.
constexpr std::chrono::milliseconds rest_after_collecting{50};

}  // namespace

DecisionService::DecisionService(server::ServerControl& server) : server_(server) {
  server_.add_observer(*this);
}

DecisionService::~DecisionService() { server_.remove_observer(*this); }

void DecisionService::adopt(const config::Config& config) {
  server_.decisions().keep_for_log(config.server.log_requests);
}

void DecisionService::start() {
  const auto repeat = [this] {
    if (step()) std::this_thread::sleep_for(rest_after_collecting);
    return std::chrono::seconds(1);
  };
  thread_.emplace("decisions", repeat, &server_.wakeups().decisions);
}

void DecisionService::stop() {
  thread_.reset();
  step();
}

bool DecisionService::step() {
  const bool has_news = server_.decisions().collect();
  const auto [decisions, missed] = server_.decisions().take_unlogged();
  for (const server::SharedDecision& decision : decisions)
    log::write(log::Level::info, request_lines(*decision));
  if (missed != 0) log::warning("{} requests came too fast to be logged", missed);
  return has_news;
}

}  // namespace leasehold::services
