#include "control/neighbours/probes.h"

namespace leasehold {

// Each may have about as many as its pace finishes in their time, so none waits long for its turn.
bool Probes::has_room(Purpose purpose) const {
  return counts_[static_cast<size_t>(purpose)] < (is_awaited(purpose) ? 4096U : 512U);
}

void Probes::start(Address address, Purpose purpose, Instant now, Asker asker) {
  if (!has_room(purpose)) return;
  if (const auto running = purpose_of(address)) {
    if (purpose > Purpose::explain || is_awaited(*running) || running == purpose) return;
    cancel(address);
  }
  const Instant due = purpose == Purpose::decline ? Instant() : now;  // ahead of a sweep
  probes_.emplace(address, Probe{purpose, due, asker});
  lane_of(purpose).queue.emplace(due, address);
  ++counts_[static_cast<size_t>(purpose)];
}

std::optional<Probes::Purpose> Probes::purpose_of(Address address) const {
  const auto found = probes_.find(address);
  return found != probes_.end() ? std::optional(found->second.purpose) : std::nullopt;
}

void Probes::cancel(Address address) {
  const auto node = probes_.extract(address);
  if (!node) return;
  const Probe& probe = node.mapped();
  lane_of(probe.purpose).queue.erase({probe.due, address});
  --counts_[static_cast<size_t>(probe.purpose)];
}

std::vector<Probes::Unanswered> Probes::advance(Instant now, const Send& send) {
  std::vector<Unanswered> unanswered;
  for (Lane& lane : lanes_) advance(lane, now, send, unanswered);
  return unanswered;
}

void Probes::advance(Lane& lane, Instant now, const Send& send,
                     std::vector<Unanswered>& unanswered) {
  while (!lane.queue.empty() && lane.queue.begin()->first <= now) {
    const Address address = lane.queue.begin()->second;
    Probe& probe = probes_.at(address);
    if (probe.tried == tries) {
      unanswered.push_back({address, probe.purpose, probe.sent == tries, probe.asker});
      cancel(address);
      continue;
    }
    if (!lane.budget.spend(now)) return;
    const Sending sending = send(address);
    if (sending != Sending::put_off) ++probe.tried;
    if (sending == Sending::sent) ++probe.sent;
    probe.due = now + lane.patience;
    lane.queue.erase(lane.queue.begin());
    lane.queue.emplace(probe.due, address);
  }
}

Instant Probes::next_due() const {
  Instant next = Instant::max();
  for (const Lane& lane : lanes_) {
    if (!lane.queue.empty()) next = std::min(next, lane.queue.begin()->first);
  }
  return next;
}

}  // namespace leasehold
