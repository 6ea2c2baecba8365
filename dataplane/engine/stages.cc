// The packet path. Each stage takes the whole burst, so its code stays in the processor's caches
// and predictors, and it prefetches for the next.

#include "dataplane/engine/engine.h"
#include "dataplane/engine/prefetch.h"
#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/recognise.h"

namespace leasehold {
namespace {

using Known = Tracer::Known;

// Keeps those of a burst for which `step` is true.
template <class Pending, class Step>
std::span<Pending*> keep_if(std::span<Pending*> burst, Step step) {
  return vectorised([=] {
    const Step own = step;
    Pending** kept = burst.data();
    for (Pending* pending : burst) {
      if (own(*pending)) [[likely]]
        *kept++ = pending;
    }
    return std::span(burst.data(), kept);
  });
}

}  // namespace

void Engine::serve(std::span<const Frame> frames, Attempt attempt, Outlet& outlet) {
  if (std::exchange(topology_serial_, ledger_.topology_serial()) != topology_serial_ ||
      shapes_.has_overflowed()) [[unlikely]] {
    shapes_.clear();
    writer_.forget();
  }
  shapes_.count_frames(frames.size());
  waiting_.clear();
  const auto [v4, v6] = find_layouts(frames);
  if (!v4.empty()) serve<Family::v4>(v4, attempt, outlet);
  if (!v6.empty()) serve<Family::v6>(v6, attempt, outlet);
}

template <Family family>
void Engine::serve(Burst burst, Attempt attempt, Outlet& outlet) {
  burst = admit<family>(find_subnets<family>(read<family>(burst)), attempt);
  send<family>(write<family>(decide<family>(burst, outlet)), outlet);
}

std::pair<Engine::Burst, Engine::Burst> Engine::find_layouts(std::span<const Frame> frames) {
  return vectorised([this, frames] {
    std::array<uint16_t, max_burst> candidates;
    std::ranges::transform(frames, candidates.begin(),
                           [&](const Frame& frame) { return shapes_.candidate_for(frame.bytes); });
    const uint16_t* candidate = candidates.data();
    Pending** v4 = by_family_[0].data();
    Pending** v6 = by_family_[1].data();
    Pending* pending = burst_.data();
    for (const Frame& frame : frames) {
      pending->frame = &frame;
      const RequestLayout* layout = shapes_.find(frame.bytes, *candidate++);
      if (layout == nullptr) [[unlikely]] {
        if ((layout = parse(*pending)) == nullptr) continue;
      }
      pending->request.layout = layout;
      if (layout->datagram.family == Family::v4) {
        prefetch::layout4(*layout);
        *v4++ = pending++;
      } else {
        prefetch::layout6(*layout);
        *v6++ = pending++;
      }
    }
    return std::pair(Burst(by_family_[0].data(), v4), Burst(by_family_[1].data(), v6));
  });
}

[[gnu::noinline]] const RequestLayout* Engine::parse(const Pending& pending) {
  const Bytes frame = pending.frame->bytes;
  ParsedLayout& layout = parsed_[&pending - burst_.data()];
  const Drop drop = frame.size() > max_frame_size
                        ? Drop::long_message
                        : layout.parse(ledger_.snapshot(), frame, nullptr);
  if (!passes(drop, pending, Known::nothing)) return nullptr;
  if (has_fast_path_ && layout.is_shared()) shapes_.learn(ledger_.snapshot(), frame);
  return &layout;
}

template <Family family>
Engine::Burst Engine::read(Burst burst) {
  return keep_if(burst, [this, &snapshot = ledger_.snapshot()](Pending& pending) {
    Request& request = pending.request;
    const Drop drop = read_request<family>(snapshot, pending.frame->bytes.data(),
                                           pending.frame->port, *request.layout, request);
    if (!passes(drop, pending, Known::nothing)) return false;
    ledger_.table().set_key(request.client.index_key, request.client.key());
    prefetch::subnet_index(request, family);
    return true;
  });
}

template <Family family>
Engine::Burst Engine::find_subnets(Burst burst) {
  const Snapshot& snapshot = ledger_.snapshot();
  std::array<Pending*, max_burst> likely_hosts;
  Pending** const end_of_hosts = vectorised([burst, &likely_hosts, &hosts = *snapshot.hosts] {
    Pending** next = likely_hosts.data();
    for (Pending* pending : burst) {
      Client& client = pending->request.client;
      client.host = nullptr;
      *next = pending;
      next += hosts.may_have_mac(client.mac_bits) ? 1 : 0;
    }
    return next;
  });
  const Burst hosts(likely_hosts.data(), end_of_hosts);
  // These miss the TLB too, and only those that follow each other closely overlap in that.
  for (const Pending* pending : hosts) prefetch::host_index(pending->request, *snapshot.hosts);
  for (const Pending* pending : burst) prefetch_line(pending->request.client.index_key.bucket);
  burst = keep_if(burst, [this](Pending& pending) {
    Request& request = pending.request;
    if (!passes(find_subnet<family>(request), pending, Known::client)) return false;
    prefetch_lines(request.subnet, offsetof(Subnet, excluded));
    return true;
  });
  for (Pending* pending : hosts) {
    recognise_by_mac(snapshot, pending->request);
    if (const Host* host = pending->request.client.host) prefetch_lines(host, offsetof(Host, macs));
  }
  vectorised([burst, &table = ledger_.table()] {
    for (Pending* pending : burst)
      prefetch_line(&table.look_ahead(pending->request.client.index_key));
  });
  return burst;
}

template <Family family>
Engine::Burst Engine::admit(Burst burst, Attempt attempt) {
  boost::container::static_vector<prefetch::Rest, max_burst> rest;
  RateLimits limits = ledger_.snapshot().topology->limits;
  if (attempt == Attempt::retry) limits = {0, 0};
  burst = keep_if(burst, [this, limits, &rest](Pending& pending) {
    Request& request = pending.request;
    if (!passes(find_link<family>(request), pending, Known::link)) return false;
    const Slot& own = *request.client.index_key.known_first;
    if (request.subnet->identify_by_id) [[unlikely]]
      ledger_.table().set_key(request.client.index_key, request.client.key());
    if (!passes(check_rate(request, limits), pending, Known::link)) return false;
    if (!prefetch::details(request, own)) rest.emplace_back(request, own);
    return true;
  });
  for (prefetch::Rest& each : rest) each.host_and_chain(ledger_);
  for (prefetch::Rest& each : rest) each.pool(ledger_, worker_);
  for (prefetch::Rest& each : rest) each.next_address(ledger_);
  for (const prefetch::Rest& each : rest) each.next_slot(ledger_);
  return burst;
}

// The client's own limit comes first, so that it does not use up that of its neighbours.
Drop Engine::check_rate(const Request& request, RateLimits limits) {
  if (limits.client != 0 &&
      client_rates_.exceeds(request.client.index_key.hash, limits.client, ledger_.now()))
    return Drop::client_too_fast;
  return limits.switch_port != 0 ? check_switch_port_rate(request, limits.switch_port) : Drop::none;
}

[[gnu::noinline]] Drop Engine::check_switch_port_rate(const Request& request, uint16_t limit) {
  const Client& client = request.client;
  if (client.circuit_id().empty()) return Drop::none;
  // A circuit-id is unique only within its switch.
  const uint64_t its_switch =
      digest(client.remote_id()) ^ mix(condense(request.subnet->range.first));
  const uint64_t port = digest(client.circuit_id()) ^ mix(its_switch ^ condense(request.origin));
  return switch_port_rates_.exceeds(mix(port ^ seed_), limit, ledger_.now())
             ? Drop::switch_port_too_fast
             : Drop::none;
}

// The only stage that changes a lease. It keeps the requests that get a reply.
template <Family family>
Engine::Burst Engine::decide(Burst burst, Outlet& outlet) {
  const bool can_park = parked_.has_room(burst.size());
  return keep_if(burst, [this, can_park, &outlet](Pending& pending) {
    Request& request = pending.request;
    if (request.link->owner != worker_) [[unlikely]] {
      ++statistics_.handed_over;
      outlet.hand_over(*pending.frame, request.link->owner);
      return false;
    }
    auto& answer = pending.answer<family>();
    answer.exists = answer.waits_for_disk = false;
    Drop drop = hindrance(request, can_park);
    if (!failed(drop)) drop = recognise(ledger_.snapshot(), ledger_.table(), request);
    if (!failed(drop)) drop = leasehold::serve({request, ledger_, allocator_}, answer);
    pending.drop = drop;
    if (!answer.exists) [[unlikely]] {
      note_unanswered(pending);
      return false;
    }
    prefetch::options(answer);
    return true;
  });
}

Drop Engine::hindrance(const Request& request, bool can_park) {
  if (request.link->arriving && chores_.awaits_load()) [[unlikely]]
    return Drop::reconfiguring;
  if (!can_park || !ledger_.outbox().has_room()) [[unlikely]]
    return Drop::store_busy;
  return triage_.admits(request) ? Drop::none : Drop::overloaded;
}

[[gnu::noinline]] void Engine::note_unanswered(const Pending& pending) {
  const Request& request = pending.request;
  if (tracer_.is_on()) tracer_.note(*pending.frame, request, Known::link, pending.drop, {});
  if (is_passing(pending.drop)) return waiting_.push_back(&pending);
  ++statistics_.received[Statistics::index(request.family(), request.type())];
  if (request.layout->shape != 0) ++statistics_.fast_path[static_cast<size_t>(request.family())];
  if (pending.drop != Drop::none) count(pending.drop);
}

template <Family family>
Engine::Burst Engine::write(Burst burst) {
  vectorised([burst, &writer = writer_] {
    for (Pending* pending : burst) find_form(pending->request, pending->answer<family>(), writer);
    for (Pending* pending : burst) prefetch::reply_template(pending->answer<family>(), writer);
  });
  size_t remembered = burst.size();
  burst = keep_if(burst, [this, &remembered](Pending& pending) {
    const Written written = write_reply(pending.request, pending.answer<family>(),
                                        ledger_.snapshot(), writer_, pending.room.data());
    if (!written.is_remembered) [[unlikely]]
      --remembered;
    pending.udp = written.udp;
    ++statistics_.received[Statistics::index(family, pending.request.type(family))];
    if (failed(pending.drop) || written.udp.empty() || written.omits_relay_information) [[unlikely]]
      return note_shortcomings(pending, written.omits_relay_information);
    return true;
  });
  statistics_.fast_path[static_cast<size_t>(family)] += remembered;
  return burst;
}

// False if there is no reply after all.
[[gnu::noinline]] bool Engine::note_shortcomings(Pending& pending, bool omits_relay_information) {
  if (pending.udp.empty()) return passes(Drop::reply_too_large, pending, Known::link);
  if (pending.drop != Drop::none) ++statistics_.refusals[static_cast<size_t>(pending.drop)];
  if (omits_relay_information) ++statistics_.relay_information_omitted;
  return true;
}

// The reply goes over its request, which is in the cache, and waits for the disk right there. It
// waits for all of this worker's changes so far, and so for those of the request that it may be a
// retransmission of.
template <Family family>
void Engine::send(Burst burst, Outlet& outlet) {
  // A trace needs the request too.
  const bool may_borrow = borrowed_ + burst.size() <= max_borrowed && !tracer_.is_on();
  const BorrowedFrame* const end = vectorised([this, burst, may_borrow, &outlet] {
    const Ticket ticket = ledger_.outbox().ticket();
    BorrowedFrame* next = outgoing_.data();
    for (Pending* const pending : burst) {
      const Frame& frame = *pending->frame;
      const auto& answer = pending->answer<family>();
      const Bytes udp = pending->udp;
      const Bytes whole(pending->room.data(), udp.data() + udp.size());
      const auto size = static_cast<uint16_t>(whole.size());
      const uint8_t counter = Statistics::index(family, static_cast<uint8_t>(answer.outcome.type));
      const auto port = static_cast<uint8_t>(frame.port);
      if (frame.lender == nullptr || !may_borrow) {
        send_copy(*pending, {whole.data(), nullptr, ticket, ledger_.now(), size, port, counter},
                  answer.waits_for_disk, outlet);
        continue;
      }
      auto* const place = const_cast<uint8_t*>(frame.bytes.data());
      copy_long(place, whole);
      if (!pending->request.attachment->interface.checksum_offload)
        finish_checksum(udp, place + (udp.data() - whole.data()));
      if (answer.waits_for_disk) {
        parked_.push({place, frame.borrow(), ticket, ledger_.now(), size, port, counter});
        ++borrowed_;
      } else {
        ++statistics_.sent[counter];
        *next++ = {frame.borrow(), size, port};
      }
    }
    return next;
  });
  if (end != outgoing_.data()) outlet.send_borrowed({outgoing_.data(), end});
}

[[gnu::noinline]] void Engine::send_copy(Pending& pending, FrameQueue::Entry reply,
                                         bool waits_for_disk, Outlet& outlet) {
  if (!pending.request.attachment->interface.checksum_offload)
    finish_checksum(pending.udp, pending.udp.data());
  if (tracer_.is_on())
    tracer_.note(*pending.frame, pending.request, Known::link, pending.drop, reply.frame().bytes);
  if (waits_for_disk) return parked_.push_copy(reply);
  ++statistics_.sent[reply.counter];
  outlet.send(reply.frame());
}

}  // namespace leasehold
