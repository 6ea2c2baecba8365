#include "dataplane/engine/engine.h"

#include <utility>

namespace leasehold {

Engine::Engine(const Options& options, Channel& channel, const Clock& clock)
    : worker_(options.worker),
      seed_(options.seed),
      has_fast_path_(options.fast_path),
      channel_(channel),
      clock_(clock),
      parked_(options.parking_bytes),
      held_(options.holding_bytes),
      lease_manager_(options.seed, options.fast_path, options.withholds) {}

void Engine::receive(std::span<const Frame> frames, TxSink& tx) {
  lease_manager_.set_time(clock_.now());
  if (!may_answer()) {
    statistics_.drops[static_cast<size_t>(Drop::not_serving)] += frames.size();
    return;
  }
  admission_.assess(parked_, lease_manager_.now());
  serve(frames, Attempt::first, tx);
  for (const Pending* pending : waiting_)
    hold(*pending->frame, pending->drop, lease_manager_.now());
  pass_changes();
}

bool Engine::may_answer() const {
  return channel_.serving.load(std::memory_order_acquire) &&
         lease_manager_.now() < channel_.answers_until.load(std::memory_order_relaxed);
}

bool Engine::passes(Drop drop, const Pending& pending, Known known) {
  if (!failed(drop)) return true;
  turn_away(drop, pending, known);
  return false;
}

[[gnu::cold, gnu::noinline]] void Engine::turn_away(Drop drop, const Pending& pending,
                                                    Known known) {
  if (drop == Drop::leasequery && may_query(pending.request)) {
    if (pass_leasequery(pending)) return;
    drop = Drop::overloaded;
  }
  count(drop);
  if (tracer_.is_on()) tracer_.note(*pending.frame, pending.request, known, drop, {});
  if (known != Known::nothing)
    recorder_.note_unanswered(pending.request, known, drop, lease_manager_.now());
}

bool Engine::pass_leasequery(const Pending& pending) {
  if (!channel_.leasequeries.push(FrameCopy(*pending.frame))) return false;
  ++statistics_.received[Statistics::index(pending.request.family(), pending.request.type())];
  channel_.control.leasequery.signal();
  return true;
}

[[gnu::cold, gnu::noinline]] void Engine::hold(Frame frame, Drop reason, Seconds since) {
  if (!held_.has_room()) return count(reason);
  searching_ |= reason == Drop::searching;
  held_.push_copy({.bytes = frame.bytes.data(),
                   .since = since,
                   .size = static_cast<uint16_t>(frame.bytes.size()),
                   .port = static_cast<uint8_t>(frame.port),
                   .counter = static_cast<uint8_t>(reason)});
}

bool Engine::poll(TxSink& tx) {
  lease_manager_.set_time(clock_.now());
  bool busy = send_parked(tx);
  busy |= control_tasks_.do_slice();
  busy |= retry_held(tx);
  busy |= send_leasequery_answers(tx);
  tracer_.poll(lease_manager_.now());
  pass_changes();
  pass_reports();
  return busy;
}

void Engine::pass_reports() {
  const std::span<const NeighbourReport> reports = lease_manager_.reports().pending();
  if (reports.empty()) return;
  channel_.reports.push(reports.data(), reports.size());
  lease_manager_.reports().clear();
  channel_.control.neighbours.signal();
}

void Engine::pass_changes() {
  const Bytes changes = lease_manager_.change_queue().pending();
  if (changes.empty() || channel_.changes.write_available() < changes.size()) return;
  channel_.changes.push(changes.data(), changes.size());
  lease_manager_.change_queue().clear();
  channel_.control.committer.signal();
}

[[gnu::flatten]] bool Engine::send_parked(TxSink& tx) {
  const ChangeOffset durable = channel_.durable.load(std::memory_order_acquire);
  const Seconds oldest = std::max(lease_manager_.now(), timeout) - timeout;
  BorrowedFrame* next = outgoing_.data();
  size_t stalled = 0;
  const size_t done = parked_.pop_while(outgoing_.size(), [&](const FrameQueue::Entry& reply) {
    if (reply.since < oldest) [[unlikely]] {
      ++stalled;
      if (tracer_.is_on()) tracer_.note_unsent(reply.frame(), Drop::store_stalled);
      if (reply.buffer != nullptr) *next++ = {reply.buffer, 0, reply.port};
      return true;
    }
    if (reply.offset > durable) return false;
    ++statistics_.sent[reply.counter];
    if (reply.buffer == nullptr) {
      tx.send(reply.frame());
    } else {
      *next++ = {reply.buffer, reply.size, reply.port};
    }
    return true;
  });
  statistics_.parked.set(parked_.count());
  if (done == 0) return false;
  const std::span borrowed(outgoing_.data(), next);
  if (!borrowed.empty()) tx.send_borrowed(borrowed);
  borrowed_ -= borrowed.size();
  statistics_.drops[static_cast<size_t>(Drop::store_stalled)] += stalled;
  admission_.note_durable(done - stalled);
  parked_.rewind_if_empty();
  return true;
}

void Engine::return_buffers(TxSink& tx) {
  if (std::exchange(borrowed_, 0) == 0) return;
  FrameQueue copies(parked_.capacity());
  parked_.pop_while(parked_.count(), [&](const FrameQueue::Entry& reply) {
    copies.push_copy(reply);
    if (reply.buffer != nullptr) tx.send_borrowed({{{reply.buffer, 0, reply.port}}});
    return true;
  });
  parked_ = std::move(copies);
}

bool Engine::send_leasequery_answers(TxSink& tx) {
  return channel_.answers.consume_one([&](const LeasequeryAnswer& answer) {
    if (answer.frame.size == 0) return count(Drop::bad_leasequery);
    ++statistics_.sent[answer.counter];
    tx.send(answer.frame.view());
  });
}

// A round of retries follows each piece of news, and each second, so waiting costs others nothing.
bool Engine::retry_held(TxSink& tx) {
  if (held_.empty() || !may_answer()) return false;
  if (retries_due_ == 0) {
    const uint64_t occasion = control_tasks_.generation() + lease_manager_.now();
    const bool has_news = std::exchange(retried_after_, occasion) != occasion;
    if (!std::exchange(searching_, false) && !has_news) return false;
    retries_due_ = held_.count();
  }
  if (tx.is_congested(held_.front().port)) return false;
  admission_.assess(parked_, lease_manager_.now());
  for (size_t left = std::min(retries_due_, max_burst); left != 0; --left, --retries_due_) {
    const Seconds since = held_.front().since;
    if (lease_manager_.now() > since + timeout + 1) {  // it has missed its last try
      count(Drop{held_.front().counter});
      held_.pop();
      continue;
    }
    const Frame frame = held_.front().frame();
    serve({&frame, 1}, Attempt::retry, tx);
    held_.pop();
    if (waiting_.empty()) continue;
    const Pending& pending = *waiting_.front();
    if (lease_manager_.now() > since + timeout) {
      turn_away(pending.drop, pending, Known::link);
    } else {
      hold(frame, pending.drop, since);
    }
  }
  held_.rewind_if_empty();
  return true;
}

}  // namespace leasehold
