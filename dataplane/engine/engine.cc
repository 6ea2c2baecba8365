#include "dataplane/engine/engine.h"

#include <utility>

#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/recognise.h"

namespace leasehold {

Engine::Engine(const Options& options, Channel& channel, const Clock& clock)
    : worker_(options.worker),
      channel_(channel),
      clock_(clock),
      parked_(options.parking_bytes),
      held_(options.holding_bytes),
      client_rates_(options.seed),
      switch_port_rates_(options.seed),
      ledger_(options.seed) {}

[[gnu::flatten]] void Engine::receive(std::span<const Frame> frames, Outlet& outlet) {
  ledger_.set_time(clock_.now());
  if (!may_answer()) {
    statistics_.drops[static_cast<size_t>(Drop::not_serving)] += frames.size();
    return;
  }
  triage_.assess(parked_, ledger_.now());
  for (Pending* pending : admit(frames, Attempt::first, outlet)) {
    const Drop wait = answer(*pending, outlet);
    if (wait != Drop::none) hold(pending->frame, wait, ledger_.now());
  }
  pass_changes();
}

[[gnu::flatten, gnu::noinline]] std::span<Engine::Pending*> Engine::admit(
    std::span<const Frame> frames, Attempt attempt, Outlet& outlet) {
  using enum Tracer::Known;
  for (size_t i = 0; i < frames.size(); ++i) (ours_[i] = &burst_[i])->frame = frames[i];
  std::span<Pending*> ours(ours_.data(), frames.size());
  const auto keep_if = [&](auto step) {
    size_t kept = 0;
    for (Pending* pending : ours) {
      if (step(*pending, pending->request)) ours[kept++] = pending;
    }
    ours = ours.first(kept);
  };

  keep_if([&](Pending& pending, Request& request) {
    const Frame frame = pending.frame;
    if (frame.bytes.size() > max_frame_size) return passes(Drop::long_message, pending, nothing);
    const Drop drop = parse_request(ledger_.snapshot(), frame.bytes, frame.port, request);
    if (!passes(drop, pending, nothing)) return false;
    pending.prefetch.keys(request, ledger_);
    return true;
  });
  keep_if([&](Pending& pending, Request& request) {
    if (!passes(find_subnet(request), pending, client)) return false;
    recognise_by_mac(ledger_.snapshot(), request);
    pending.prefetch.records(request, ledger_);
    return true;
  });
  for (const Pending* pending : ours) pending->prefetch.details(pending->request, ledger_);
  keep_if([&](Pending& pending, Request& request) {
    if (!passes(find_link(request), pending, link)) return false;
    if (attempt == Attempt::first && !passes(check_rate(request), pending, link)) return false;
    if (request.link->owner != worker_) {
      ++statistics_.handed_over;
      outlet.hand_over(pending.frame, request.link->owner);
      return false;
    }
    pending.prefetch.options(request, ledger_);
    return true;
  });
  for (Pending* pending : ours) pending->prefetch.next_address(pending->request, ledger_);
  for (const Pending* pending : ours) pending->prefetch.next_slot(ledger_);
  return ours;
}

// The client's own limit comes first, so that it does not use up that of its neighbours.
Drop Engine::check_rate(const Request& request) {
  const RateLimits limits = request.topology->limits;
  const Client& client = request.client;
  if (limits.client != 0 && client_rates_.exceeds(client.key(), limits.client, ledger_.now()))
    return Drop::client_too_fast;
  if (limits.switch_port == 0 || client.circuit_id.empty()) return Drop::none;
  // A circuit-id is unique only within its switch.
  const uint64_t its_switch = digest(client.remote_id) ^ mix(condense(request.subnet->range.first));
  const uint64_t port = digest(client.circuit_id) ^ mix(its_switch ^ condense(request.origin));
  return switch_port_rates_.exceeds(port, limits.switch_port, ledger_.now())
             ? Drop::switch_port_too_fast
             : Drop::none;
}

bool Engine::may_answer() const {
  return channel_.serving.load(std::memory_order_acquire) &&
         ledger_.now() < channel_.answers_until.load(std::memory_order_relaxed);
}

bool Engine::passes(Drop drop, const Pending& pending, Tracer::Known known) {
  if (drop != Drop::none) turn_away(drop, pending, known);
  return drop == Drop::none;
}

[[gnu::cold, gnu::noinline]] void Engine::turn_away(Drop drop, const Pending& pending,
                                                    Tracer::Known known) {
  if (drop == Drop::leasequery && may_query(pending.request)) {
    if (pass_leasequery(pending)) return;
    drop = Drop::overloaded;
  }
  count(drop);
  if (tracer_.is_on()) tracer_.note(pending.frame, pending.request, known, drop, {});
}

bool Engine::pass_leasequery(const Pending& pending) {
  if (!channel_.leasequeries.push(FrameCopy(pending.frame))) return false;
  ++statistics_.received[Statistics::index(pending.request.family(), pending.request.type())];
  channel_.control.leasequery.ring();
  return true;
}

// Returns what the request must wait for, if anything.
Drop Engine::answer(Pending& pending, Outlet& outlet) {
  Request& request = pending.request;
  const Verdict verdict = decide(request);
  if (tracer_.is_on()) [[unlikely]] {
    tracer_.note(pending.frame, request, Tracer::Known::link, verdict.reason,
                 {parked_.next(), verdict.frame_size});
  }
  if (is_passing(verdict.reason)) return verdict.reason;

  const Family family = request.family();
  ++statistics_.received[Statistics::index(family, request.type())];
  if (verdict.reason != Drop::none) {
    ++(verdict.frame_size == 0 ? statistics_.drops
                               : statistics_.refusals)[static_cast<size_t>(verdict.reason)];
  }
  if (verdict.frame_size == 0) return Drop::none;
  if (verdict.omits_relay_information) ++statistics_.relay_information_omitted;

  // A reply waits for all of this worker's changes so far, and so for those of the request that
  // it may be a retransmission of.
  const uint8_t counter = Statistics::index(family, verdict.reply_type);
  if (verdict.waits_for_disk) {
    parked_.push({ledger_.outbox().ticket(), ledger_.now(), verdict.frame_size, pending.frame.port,
                  counter});
  } else {
    ++statistics_.sent[counter];
    outlet.send({{parked_.next(), verdict.frame_size}, pending.frame.port});
  }
  return Drop::none;
}

Verdict Engine::decide(Request& request) {
  if (request.link->arriving && chores_.awaits_load()) return Drop::reconfiguring;
  if (!parked_.has_room() || !ledger_.outbox().has_room()) return Drop::store_busy;
  if (!triage_.admits(request)) return Drop::overloaded;
  if (const Drop drop = recognise(ledger_.snapshot(), ledger_.table(), request); drop != Drop::none)
    return drop;
  const Exchange exchange{request, ledger_, allocator_, parked_.next()};
  return request.family() == Family::v4 ? serve4(exchange) : serve6(exchange);
}

[[gnu::cold, gnu::noinline]] void Engine::hold(Frame frame, Drop reason, Seconds since) {
  if (!held_.has_room()) return count(reason);
  searching_ |= reason == Drop::searching;
  std::memmove(held_.next(), frame.bytes.data(), frame.bytes.size());
  held_.push({.since = since,
              .size = static_cast<uint16_t>(frame.bytes.size()),
              .port = frame.port,
              .counter = static_cast<uint8_t>(reason)});
}

bool Engine::tend(Outlet& outlet) {
  ledger_.set_time(clock_.now());
  bool busy = send_parked(outlet);
  busy |= chores_.do_slice();
  busy |= retry_held(outlet);
  busy |= send_leasequery_answers(outlet);
  tracer_.tend(ledger_.now());
  pass_changes();
  pass_reports();
  return busy;
}

void Engine::pass_reports() {
  const std::span<const Report> reports = ledger_.reports().pending();
  if (reports.empty()) return;
  channel_.reports.push(reports.data(), reports.size());
  ledger_.reports().clear();
  channel_.control.watch.ring();
}

void Engine::pass_changes() {
  const Bytes changes = ledger_.outbox().pending();
  if (changes.empty() || channel_.changes.write_available() < changes.size()) return;
  channel_.changes.push(changes.data(), changes.size());
  ledger_.outbox().clear();
  channel_.control.committer.ring();
}

[[gnu::flatten]] bool Engine::send_parked(Outlet& outlet) {
  const Ticket durable = channel_.durable.load(std::memory_order_acquire);
  size_t done = 0;
  for (; done < 2 * max_burst && !parked_.empty(); ++done, parked_.pop()) {
    const FrameQueue::Label label = parked_.front();
    if (ledger_.now() > label.since + patience) {
      count(Drop::store_stalled);
      if (tracer_.is_on()) tracer_.note_unsent(parked_.front_frame(), Drop::store_stalled);
    } else if (label.ticket <= durable) {
      ++statistics_.sent[label.counter];
      triage_.note_durable();
      outlet.send(parked_.front_frame());
    } else {
      break;
    }
  }
  statistics_.parked.set(parked_.count());
  return done != 0;
}

bool Engine::send_leasequery_answers(Outlet& outlet) {
  return channel_.answers.consume_one([&](const LeasequeryAnswer& answer) {
    if (answer.frame.size == 0) return count(Drop::bad_leasequery);
    ++statistics_.sent[answer.counter];
    outlet.send(answer.frame.view());
  });
}

// A round of retries follows each piece of news, and each second, so waiting costs others nothing.
bool Engine::retry_held(Outlet& outlet) {
  if (held_.empty() || !may_answer()) return false;
  if (retries_due_ == 0) {
    const uint64_t occasion = chores_.news() + ledger_.now();
    const bool has_news = std::exchange(retried_after_, occasion) != occasion;
    if (!std::exchange(searching_, false) && !has_news) return false;
    retries_due_ = held_.count();
  }
  triage_.assess(parked_, ledger_.now());
  for (size_t left = std::min(retries_due_, max_burst); left != 0; --left, --retries_due_) {
    const Seconds since = held_.front().since;
    if (ledger_.now() > since + patience) {
      count(Drop{held_.front().counter});
      held_.pop();
      continue;
    }
    const Frame frame = held_.front_frame();
    const std::span<Pending*> ours = admit({&frame, 1}, Attempt::retry, outlet);
    const Drop wait = ours.empty() ? Drop::none : answer(*ours.front(), outlet);
    held_.pop();
    if (wait != Drop::none) hold(frame, wait, since);
  }
  return true;
}

}  // namespace leasehold
