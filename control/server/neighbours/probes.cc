#include "control/server/neighbours/probes.h"

namespace leasehold::server {

// Most may have about as many as their pace finishes in their time, so none waits long for its
// turn. But a crowd's addresses are probed while it pauses between its tries, within the offers'
// time.
bool Probes::has_room(Purpose purpose) const {
  const size_t count = counts_[static_cast<size_t>(purpose)];
  return count < (purpose == Purpose::client ? 65'536U : is_awaited(purpose) ? 4096U : 512U);
}

// A crowd's probes start in turn, so that the earlier ones end first.
Instant Probes::start_time(Purpose purpose, Instant now) const {
  constexpr int64_t at_once = 2048;
  if (purpose == Purpose::decline) return {};  // ahead of a sweep
  const auto count = static_cast<int64_t>(counts_[static_cast<size_t>(purpose)]);
  return now +
         Instant(std::max<int64_t>(count - at_once, 0) * tries * 1000 / for_clients_per_second);
}

void Probes::start(Address address, Purpose purpose, Instant now, Requester asker) {
  if (!has_room(purpose)) return;
  if (const auto running = purpose_of(address)) {
    if (purpose > Purpose::explain || is_awaited(*running) || running == purpose) return;
    cancel(address);
  }
  const Instant due = start_time(purpose, now);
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
    probe.due = now + lane.timeout;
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

}  // namespace leasehold::server
