#include "control/server/decisions/decision_memory.h"

#include <utility>

#include "control/server/worker_pool.h"
#include "dataplane/engine/channel.h"

namespace leasehold::server {
namespace {

// They pile up only while the log blocks.
constexpr size_t max_unlogged = 32'768;

void keep_later(SharedDecision& kept, const SharedDecision& other) {
  if (other && (!kept || kept->number < other->number)) kept = other;
}

size_t bytes_held(const SharedDecision& decision) {
  return decision ? sizeof(Decision) + decision->texts.size() : 0;
}

// Beside a proxy, firmware goes on to ask the other server for its address.
bool asks_what_to_boot(const Decision& decision) {
  return decision.boot.is_firmware() && decision.stage != Stage::unknown &&
         decision.reason != Drop::proxy_only;
}

// A machine that is served in one family mostly tries the other too, on a wire that lacks it.
bool is_aside(const Decision& decision, const SharedDecision& earlier) {
  return earlier && earlier->family != decision.family && earlier->subnet.address &&
         decision.reason == Drop::unknown_link && !decision.link_address;
}

}  // namespace

void LastDecisions::merge(const LastDecisions& other) {
  keep_later(request, other.request);
  keep_later(boot, other.boot);
}

bool DecisionMemory::collect() {
  const std::scoped_lock lock(mutex_);
  return take_records();
}

bool DecisionMemory::take_records() {
  const uint64_t heard_before = heard_;
  const uint64_t missed_now = missed();
  const bool has_overflowed = std::exchange(missed_last_time_, missed_now) != missed_now;
  is_flooded_ = std::exchange(had_overflowed_, has_overflowed) && has_overflowed;
  for (unsigned worker = 0; worker < workers_.size(); ++worker) {
    auto& queue = workers_.channel(worker).decisions;
    records_.resize(queue.read_available());
    queue.pop(records_.data(), records_.size());
    for (Bytes rest = records_; !rest.empty();) {
      const auto head = load<DecisionHead>(rest.data());
      const Bytes texts = rest.subspan(sizeof head, head.size_of_texts());
      remember(std::make_shared<Decision>(Decision{head, std::string(text_of(texts)), ++heard_}));
      rest = rest.subspan(sizeof head + texts.size());
    }
  }
  return heard_ != heard_before;
}

void DecisionMemory::note_machine(const SharedDecision& decision) {
  const LastDecisions* known = machines_.find(decision->machine);
  // In a lasting flood, the next second's strangers would displace it. Its lease's event remains.
  if (is_flooded_ && known == nullptr && decision->reason == Drop::none &&
      decision->text(DecisionText::host).empty())
    return;
  LastDecisions last = known != nullptr ? *known : LastDecisions();
  if (!is_aside(*decision, last.request)) last.request = decision;
  if (asks_what_to_boot(*decision) && !is_aside(*decision, last.boot)) last.boot = decision;
  const size_t bytes =
      bytes_held(last.request) + (last.boot != last.request ? bytes_held(last.boot) : 0);
  const uint64_t group = group_of(*last.request);
  machines_.put(decision->machine, group, std::move(last), bytes);
}

void DecisionMemory::remember(const SharedDecision& decision) {
  note_machine(decision);
  refused_.note(decision);
  if (!keeps_for_log_) return;
  if (unlogged_.decisions.size() < max_unlogged) {
    unlogged_.decisions.push_back(decision);
  } else {
    ++unlogged_.missed;
  }
}

LastDecisions DecisionMemory::of_machine(uint64_t machine) {
  const std::scoped_lock lock(mutex_);
  take_records();
  const LastDecisions* last = machines_.find(machine);
  return last != nullptr ? *last : LastDecisions();
}

// A machine may have asked before it became the host.
LastDecisions DecisionMemory::of_host(const Host& host) {
  const std::scoped_lock lock(mutex_);
  take_records();
  LastDecisions latest;
  machines_.for_each_in(group_of(host.id), [&](const LastDecisions& last) { latest.merge(last); });
  for (const Mac mac : host.macs) {
    if (const LastDecisions* last = machines_.find(mac.bits())) latest.merge(*last);
  }
  return latest;
}

std::vector<Refused> DecisionMemory::refused(int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  take_records();
  return refused_.entries(now_ms);
}

uint64_t DecisionMemory::missed() const {
  uint64_t total = 0;
  for (unsigned worker = 0; worker < workers_.size(); ++worker)
    total += workers_.channel(worker).missed_decisions.get();
  return total;
}

void DecisionMemory::keep_for_log(bool keeps) {
  const std::scoped_lock lock(mutex_);
  if (keeps == keeps_for_log_) return;
  take_records();
  keeps_for_log_ = keeps;
  missed_before_ = missed();
}

DecisionMemory::Unlogged DecisionMemory::take_unlogged() {
  const std::scoped_lock lock(mutex_);
  const uint64_t missed_now = missed();
  if (keeps_for_log_) unlogged_.missed += missed_now - std::exchange(missed_before_, missed_now);
  return std::exchange(unlogged_, {});
}

}  // namespace leasehold::server
