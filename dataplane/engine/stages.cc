// The packet path. Each stage takes the whole burst, so its code stays in the processor's caches
// and predictors, and it prefetches for the next.

#include "base/fault_point.h"
#include "dataplane/engine/engine.h"
#include "dataplane/engine/prefetch.h"
#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/grace.h"
#include "dataplane/protocol/recognise.h"

namespace leasehold {
namespace {

// Keeps those of a burst for which `step` is true.
template <class Pending, class Step>
std::span<Pending*> keep_if(std::span<Pending*> burst, Step step) {
  return vectorised([=] {
    const Step own = step;
    bool keeps_all = true;
    for (Pending*& pending : burst) {
      if (own(*pending)) [[likely]]
        continue;
      pending = nullptr;
      keeps_all = false;
    }
    return keeps_all ? burst
                     : std::span(burst.begin(), std::ranges::remove(burst, nullptr).begin());
  });
}

// Finishes a reply's checksum, and tells `reply` of its frame.
template <Family family, class Pending>
void finish_frame(Pending& pending, const uint8_t* frame, FrameQueue::Entry& reply) {
  reply.bytes = frame;
  reply.size = static_cast<uint16_t>(pending.payload + pending.payload_size - frame);
  reply.counter = Statistics::index(
      family, static_cast<uint8_t>(pending.template answer<family>().form.outcome.type));
  finish_checksum(family, pending.payload, pending.payload_size,
                  pending.request.attachment->interface.checksum_offload);
}

uint8_t* writable(const Frame& lent) { return const_cast<uint8_t*>(lent.bytes.data()); }

}  // namespace

void Engine::serve(std::span<const Frame> frames, Attempt attempt, TxSink& tx) {
  follow_snapshot();
  shapes_.count_frames(frames.size());
  waiting_.clear();
  const auto [v4, v6] = classify(frames);
  if (!v4.empty()) serve<Family::v4>(v4, attempt, tx);
  if (!v6.empty()) serve<Family::v6>(v6, attempt, tx);
}

void Engine::follow_snapshot() {
  const Snapshot& snapshot = lease_manager_.snapshot();
  if (std::exchange(topology_serial_, lease_manager_.topology_serial()) != topology_serial_ ||
      shapes_.has_overflowed()) [[unlikely]] {
    shapes_.clear();
    subnets_.clear(*snapshot.topology);
    writer_.forget();
  }
  const Request& any = burst_.front().request;
  if (any.topology != snapshot.topology.get() || any.tagged != snapshot.tagged.get()) [[unlikely]] {
    for (Pending& pending : burst_) pending.request.set_snapshot(snapshot);
  }
}

template <Family family>
void Engine::serve(Burst burst, Attempt attempt, TxSink& tx) {
  burst = read<family>(burst);
  look_up<family>(burst);
  burst = decide<family>(admit<family>(burst, attempt), tx);
  if (lease_manager_.snapshot().is_in_grace() || counts()[Use::withheld] != 0) [[unlikely]]
    burst = drop_refusals<family>(burst);
  if (burst.empty()) return;
  // A trace needs the requests too.
  const bool borrows = burst.front()->frame->buffer != nullptr && !tracer_.is_on() &&
                       borrowed_ + burst.size() <= max_borrowed;
  burst = write_and_record<family>(burst, borrows);
  borrows ? send_borrowed<family>(burst, tx) : send_copies<family>(burst, tx);
}

std::pair<Engine::Burst, Engine::Burst> Engine::classify(std::span<const Frame> frames) {
  return vectorised([this, frames] {
    Pending** v4 = by_family_[0].data();
    Pending** v6 = by_family_[1].data();
    Pending* pending = burst_.data();
    for (const Frame& frame : frames) {
      Bytes bytes = frame.bytes;
      pending->frame = &frame;
      pending->likely_shape = shapes_.candidate_for(bytes);
      if (is_ipv6(bytes)) {
        *v6++ = pending++;
      } else {
        *v4++ = pending++;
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
                        : layout.parse(lease_manager_.snapshot(), frame, nullptr);
  if (!passes(drop, pending, Known::nothing)) return nullptr;
  if (has_fast_path_ && layout.is_shared())
    shapes_.learn(lease_manager_.snapshot(), frame, layout.datagram.family);
  return &layout;
}

// DHCPv6 finds these two reasons while it reads, but knows the client by then. Always false.
[[gnu::cold, gnu::noinline]] bool Engine::refuse_unread(Drop drop, Pending& pending) {
  if (drop != Drop::other_server && drop != Drop::client_unicast)
    return passes(drop, pending, Known::nothing);
  recognise_by_mac(lease_manager_.snapshot(), pending.request);
  return passes(drop, pending, Known::client);
}

template <Family family>
Engine::Burst Engine::read(Burst burst) {
  return keep_if(burst, [this, &hosts = *lease_manager_.snapshot().hosts](Pending& pending) {
    const uint8_t* const frame = pending.frame->bytes.data();
    const RequestLayout* layout = ShapeCache::find(frame, family, pending.likely_shape);
    if (layout == nullptr) [[unlikely]] {
      if ((layout = parse(pending)) == nullptr) return false;
    }
    Request& request = pending.request;
    const Drop drop = read_request<family>(frame, pending.frame->port, *layout, request);
    if (failed(drop)) return refuse_unread(drop, pending);
    pending.likely_subnet_cell = subnets_.look_ahead(request.location(family), family);
    hosts.prefetch_filter(request.client.mac_bits);
    return true;
  });
}

// Nearly each of these misses the TLB, and only misses that follow each other closely overlap in
// that. So the loops are short, and do nothing else.
template <Family family>
void Engine::look_up(Burst burst) {
  vectorised([this, burst, &snapshot = lease_manager_.snapshot()] {
    const HostIndex& hosts = *snapshot.hosts;
    std::array<Pending*, max_burst> room;
    size_t count = 0;
    for (Pending* pending : burst) {
      Client& client = pending->request.client;
      lease_manager_.table().set_key(client.index_key, client.key());
      prefetch_line(client.index_key.bucket);
      pending->likely_subnet = *pending->likely_subnet_cell;
      prefetch_lines(pending->likely_subnet, offsetof(Subnet, excluded));
      client.host = nullptr;
      room[count] = pending;
      count += hosts.may_have_mac(client.mac_bits) ? 1 : 0;
    }
    const std::span likely_hosts(room.data(), count);
    for (const Pending* pending : likely_hosts) {
      hosts.prefetch(pending->request.client.mac);
      prefetch_line(&pending->likely_subnet->options);
    }
    for (Pending* pending : burst) {
      prefetch_line(&lease_manager_.table().look_ahead(pending->request.client.index_key));
      prefetch_line(pending->likely_subnet->pools.data());
    }
    for (Pending* pending : likely_hosts) {
      recognise_by_mac(snapshot, pending->request);
      if (const Host* host = pending->request.client.host) prefetch::host(*host, family);
    }
  });
}

template <Family family>
Engine::Burst Engine::admit(Burst burst, Attempt attempt) {
  boost::container::static_vector<prefetch::NewClient, max_burst> new_clients;
  RateLimits limits = lease_manager_.snapshot().topology->limits;
  if (attempt == Attempt::retry) limits = {0, 0};
  burst = keep_if(burst, [this, limits, &new_clients](Pending& pending) {
    Request& request = pending.request;
    if (const Drop drop = find_link<family>(request, *pending.likely_subnet); failed(drop))
      return passes(drop, pending, drop == Drop::unknown_link ? Known::client : Known::link);
    const Slot& own = *request.client.index_key.known_first;
    if (request.subnet->policy.identify_by_id) [[unlikely]]
      lease_manager_.table().set_key(request.client.index_key, request.client.key());
    if (request.subnet != pending.likely_subnet && has_fast_path_) [[unlikely]]
      subnets_.remember(request.location(family), family, *request.subnet);
    if (!passes(check_rate(request, limits), pending, Known::link)) return false;
    if (request.client.host != nullptr) prefetch_line(request.client.host->addresses.data());
    if (own.use != Use::active || own.next_by_client != 0) [[unlikely]]
      new_clients.emplace_back(request, own);
    return true;
  });
  if (!lease_manager_.snapshot().topology->has_one_owner) {
    for (const Pending* pending : burst) prefetch_line(pending->request.link);
  }
  for (prefetch::NewClient& each : new_clients) each.host_and_chain(lease_manager_);
  for (prefetch::NewClient& each : new_clients) each.pool(lease_manager_, worker_);
  for (prefetch::NewClient& each : new_clients) each.next_address(lease_manager_);
  for (const prefetch::NewClient& each : new_clients) each.next_slot(lease_manager_);
  return burst;
}

// The client's own limit comes first, so that it does not use up that of its neighbours.
Drop Engine::check_rate(const Request& request, RateLimits limits) {
  if (limits.client != 0 &&
      client_rates_.exceeds(request.client.index_key.hash, limits.client, lease_manager_.now()))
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
  return switch_port_rates_.exceeds(mix(port ^ seed_), limit, lease_manager_.now())
             ? Drop::switch_port_too_fast
             : Drop::none;
}

// The only stage that changes a lease. It keeps the requests that get a reply.
template <Family family>
Engine::Burst Engine::decide(Burst burst, TxSink& tx) {
  const bool can_park = parked_.has_room(burst.size());
  const bool is_calm = can_park && admission_.admits_all() && !control_tasks_.awaits_load() &&
                       worker_ == 0 && lease_manager_.snapshot().topology->has_one_owner;
  return keep_if(burst, [this, can_park, is_calm, &tx](Pending& pending) {
    if (!is_calm || !lease_manager_.change_queue().has_room()) [[unlikely]] {
      if (is_hindered(pending, can_park, tx)) return false;
    }
    Request& request = pending.request;
    auto& answer = pending.answer<family>();
    answer.exists = answer.waits_for_disk = false;
    Drop drop = recognise(lease_manager_, request);
    const ChangeOffset before = lease_manager_.change_queue().offset();
    if (!failed(drop)) drop = leasehold::serve({request, lease_manager_, allocator_}, answer);
    if (fault_point("retransmission-overtakes-disk") &&
        lease_manager_.change_queue().offset() == before)
      answer.waits_for_disk = false;
    pending.drop = drop;
    if (answer.exists) [[likely]]
      return true;
    note_unanswered(pending);
    return false;
  });
}

template <Family family>
[[gnu::cold, gnu::noinline]] Engine::Burst Engine::drop_refusals(Burst burst) {
  const auto refused = std::ranges::remove_if(burst, [this](Pending* pending) {
    if (!is_refusal(pending->request, pending->answer<family>())) return false;
    const bool is_in_grace = lease_manager_.snapshot().is_in_grace();
    if (!is_in_grace && !may_be_renewed_by_dead_node(pending->request, lease_manager_.table()))
      return false;
    pending->drop = is_in_grace ? Drop::no_quorum : Drop::address_withheld;
    note_unanswered(*pending);
    return true;
  });
  return {burst.begin(), refused.begin()};
}

// If so, the request is dealt with.
[[gnu::noinline]] bool Engine::is_hindered(Pending& pending, bool can_park, TxSink& tx) {
  if (const unsigned owner = pending.request.link->owner; owner != worker_) {
    ++statistics_.handed_over;
    tx.hand_over(*pending.frame, owner);
    return true;
  }
  pending.drop = hindrance(pending.request, can_park);
  if (failed(pending.drop)) note_unanswered(pending);
  return failed(pending.drop);
}

Drop Engine::hindrance(const Request& request, bool can_park) {
  if (request.link->arriving && control_tasks_.awaits_load()) [[unlikely]]
    return Drop::reconfiguring;
  if (!can_park || !lease_manager_.change_queue().has_room()) [[unlikely]]
    return Drop::store_busy;
  return admission_.admits(request) ? Drop::none : Drop::overloaded;
}

[[gnu::noinline]] void Engine::note_unanswered(const Pending& pending) {
  const Request& request = pending.request;
  if (is_passing(pending.drop)) return waiting_.push_back(&pending);
  if (tracer_.is_on()) tracer_.note(*pending.frame, request, Known::link, pending.drop, {});
  ++statistics_.received[Statistics::index(request.family(), request.type())];
  if (request.layout->shape != 0) ++statistics_.fast_path[static_cast<size_t>(request.family())];
  if (pending.drop != Drop::none) count(pending.drop);
  recorder_.note_unanswered(request, Known::link, pending.drop, lease_manager_.now());
}

template <Family family>
Engine::Burst Engine::write_and_record(Burst burst, bool borrows) {
  const auto number_of = [this](const Pending* pending) { return pending - burst_.data(); };
  std::bitset<max_burst> drafted;
  if (recorder_.begin_burst()) {
    for (Pending* pending : burst) {
      if (recorder_.draft(number_of(pending), pending->request, pending->answer<family>(),
                          pending->drop, lease_manager_.now()))
        drafted[number_of(pending)] = true;
    }
  }
  burst = borrows ? write<family, true>(burst) : write<family, false>(burst);
  size_t missed = burst.size();
  if (drafted.any()) {
    for (const Pending* pending : burst) {
      if (!drafted[number_of(pending)]) continue;
      recorder_.finish(number_of(pending), {pending->payload, pending->payload_size});
      --missed;
    }
  }
  recorder_.miss(missed);
  return burst;
}

// A borrowed reply goes over the request before its own, which is done with and still in the cache.
// The first has none before it, so it is copied over the last.
template <Family family, bool borrows>
Engine::Burst Engine::write(Burst burst) {
  static_assert(max_padded_size <= lent_size);
  vectorised([burst, &writer = writer_] {
    for (Pending* pending : burst) find_form(pending->request, pending->answer<family>());
    for (Pending* pending : burst) look_ahead(pending->answer<family>(), writer);
  });
  const uint64_t written_before = writer_.templates_written();
  const size_t count = burst.size();
  std::array<uint8_t, max_padded_size> room;
  const Frame spare{room};
  const Frame* spent = &spare;
  burst = keep_if(burst, [this, &spent](Pending& pending) {
    Written written =
        write_reply(pending.request, pending.answer<family>(), lease_manager_.snapshot(), writer_,
                    borrows ? writable(*spent) : pending.room.data());
    pending.payload = written.payload;
    pending.payload_size = written.size;
    ++statistics_.received[Statistics::index(family, pending.request.type(family))];
    if (failed(pending.drop) || written.size == 0 || written.omits_relay_information) [[unlikely]] {
      if (!note_shortcomings(pending, written.omits_relay_information)) return false;
    }
    if (borrows) pending.carrier = std::exchange(spent, pending.frame);
    return true;
  });
  // A reply with {address} takes two templates.
  statistics_.fast_path[static_cast<size_t>(family)] +=
      count - std::min<uint64_t>(count, writer_.templates_written() - written_before);
  if (spent != &spare) {
    Pending& first = *burst.front();
    const auto headers = static_cast<size_t>(first.payload - room.data());
    const size_t untagged = payload_offset(family, 0);
    std::memcpy(
        writable(*spent), room.data(),
        headers - untagged + padded_size(untagged + first.payload_size, least_padded_size(family)));
    first.carrier = spent;
    first.payload = writable(*spent) + headers;
  }
  return burst;
}

// False if there is no reply after all.
[[gnu::noinline]] bool Engine::note_shortcomings(Pending& pending, bool omits_relay_information) {
  if (pending.payload_size == 0) return passes(Drop::reply_too_large, pending, Known::link);
  if (pending.drop != Drop::none) ++statistics_.refusals[static_cast<size_t>(pending.drop)];
  if (omits_relay_information) ++statistics_.relay_information_omitted;
  return true;
}

// An ACK waits for the disk right where it lies. It waits for all of this worker's changes so far,
// and so for those of the request that it may be a retransmission of.
template <Family family>
void Engine::send_borrowed(Burst burst, TxSink& tx) {
  if (burst.empty()) return;
  const std::span ready(outgoing_.data(), vectorised([this, burst] {
                          FrameQueue::Entry reply{
                              .offset = lease_manager_.change_queue().offset(),
                              .since = lease_manager_.now(),
                              .port = static_cast<uint8_t>(burst.front()->frame->port)};
                          BorrowedFrame* next = outgoing_.data();
                          for (Pending* const pending : burst) {
                            finish_frame<family>(*pending, pending->carrier->bytes.data(), reply);
                            reply.buffer = pending->carrier->borrow();
                            if (pending->answer<family>().waits_for_disk) {
                              parked_.push(reply);
                            } else {
                              ++statistics_.sent[reply.counter];
                              *next++ = {reply.buffer, reply.size, reply.port};
                            }
                          }
                          return next;
                        }));
  borrowed_ += burst.size() - ready.size();
  if (!ready.empty()) tx.send_borrowed(ready);
}

template <Family family>
void Engine::send_copies(Burst burst, TxSink& tx) {
  vectorised([this, burst, &tx] {
    for (Pending* const pending : burst) {
      FrameQueue::Entry reply{.offset = lease_manager_.change_queue().offset(),
                              .since = lease_manager_.now(),
                              .port = static_cast<uint8_t>(pending->frame->port)};
      finish_frame<family>(*pending, pending->room.data(), reply);
      if (tracer_.is_on()) [[unlikely]] {
        tracer_.note(*pending->frame, pending->request, Known::link, pending->drop,
                     reply.frame().bytes);
      }
      if (pending->answer<family>().waits_for_disk) {
        parked_.push_copy(reply);
      } else {
        ++statistics_.sent[reply.counter];
        tx.send(reply.frame());
      }
    }
  });
}

}  // namespace leasehold
