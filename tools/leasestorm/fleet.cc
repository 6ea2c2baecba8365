#include "tools/leasestorm/fleet.h"

#include <fmt/core.h>

namespace leasehold::storm {
namespace {

using namespace std::chrono_literals;

// A paced run that was held up makes good this much, rather than all of it in one burst.
constexpr Time max_catch_up = 100ms;
// Servers count in whole seconds, so theirs may end a lease this much before our clock does.
constexpr Time clock_grain = 1s;
constexpr size_t described_violations = 10;
constexpr unsigned transaction_bits = 8;

bool gives_up_address(Step step) { return step == Step::release || step == Step::decline; }

std::unique_ptr<Dialect> make_dialect(const LoadPlan& plan) {
  if (plan.mode == Mode::echo) return make_echo(plan);
  return plan.family == Family::v4 ? make_dhcp4(plan) : make_dhcp6(plan);
}

}  // namespace

Fleet::Fleet(const LoadPlan& plan, AckListener on_ack)
    : plan_(plan),
      on_ack_(std::move(on_ack)),
      dialect_(make_dialect(plan_)),
      order_(plan.clients, plan.seed),
      clients_(plan.clients),
      acked_(std::min<uint64_t>(plan.clients, plan.turns), plan.links) {
  for (uint32_t at = 0; at < plan.clients; ++at) clients_[at].number = order_.item_at(at);
}

size_t Fleet::next_request(FrameSpace frame, Time now) {
  expire(now);
  while (!ready_.empty() && ready_.front().is_void()) ready_.pop_front();
  if (ready_.empty() && may_start_turn() && next_turn_at_ <= now) start_turn(now);
  if (ready_.empty()) return 0;
  Client& client = *ready_.front().client;
  ready_.pop_front();
  return transmit(client, frame, now);
}

void Fleet::start_afresh(uint64_t turns, Time now) {
  plan_.turns = turns;
  next_turn_at_ = now;
  tally_ = {.violations = tally_.violations, .first_violations = tally_.first_violations};
}

Time Fleet::next_due() const {
  if (!ready_.empty()) return Time::zero();
  const Time timeout = deadlines_.empty() ? Time::max() : deadlines_.front().due;
  return may_start_turn() ? std::min(timeout, std::chrono::ceil<Time>(next_turn_at_)) : timeout;
}

bool Fleet::may_start_turn() const {
  return tally_.started < plan_.turns && tally_.under_way() < plan_.window &&
         clients_[position_].step == Step::idle;
}

void Fleet::start_turn(Time now) {
  Client& client = clients_[position_];
  if (++position_ == clients_.size()) position_ = 0;
  if (plan_.rate > 0) {
    next_turn_at_ += 1.0s / plan_.rate;
    if (next_turn_at_ < now - max_catch_up) next_turn_at_ = now - max_catch_up;
  }
  ++tally_.started;
  const bool renews = plan_.mode == Mode::renew && client.lease_ends > now;
  begin(client, renews ? Step::renew : Step::discover);
}

void Fleet::begin(Client& client, Step step) {
  // A DHCPv4 REQUEST keeps the xid of its offer (RFC 2131 §4.4.1).
  if (step != Step::request || plan_.family == Family::v6) ++client.transaction;
  if (gives_up_address(step)) client.lease_ends = {};
  client.step = step;
  client.transmissions = 0;
  ready_.push_back({&client, ++client.epoch});
}

void Fleet::end_turn(Client& client, uint64_t& outcome) {
  client.step = Step::idle;
  ++client.epoch;
  ++outcome;
}

void Fleet::expire(Time now) {
  for (; !deadlines_.empty(); deadlines_.pop_front()) {
    const Ticket& ticket = deadlines_.front();
    if (ticket.is_void()) continue;
    if (ticket.due > now) return;
    Client& client = *ticket.client;
    client.transmissions > plan_.retries ? end_turn(client, tally_.lost) : ready_.push_back(ticket);
  }
}

size_t Fleet::transmit(Client& client, FrameSpace frame, Time now) {
  ClientMessage request{client.step, client.number, xid_of(client), client.address, {}, next_hop_};
  if (client.server != nullptr) {
    request.server_id = bytes_of(client.server->first);
    if (!plan_.relayed()) request.server_mac = client.server->second;
  }
  ++tally_.sent;
  if (client.transmissions++ == 0) {
    client.asked_at = now;
  } else {
    ++tally_.retransmitted;
  }
  if (plan_.family == Family::v4 && gives_up_address(client.step)) {
    end_turn(client, tally_.completed);  // These have no reply.
  } else {
    deadlines_.push_back({&client, client.epoch, now + plan_.timeout});
  }
  return dialect_->write(request, frame);
}

// A hash of the MAC, then a count. That tells a wrong xid from one that is merely old, even if it
// stems from an earlier run.
uint32_t Fleet::xid_of(const Client& client) const {
  const uint32_t hash = (plan_.first_mac + client.number) * golden_ratio >> 40;
  const uint32_t xid = hash << transaction_bits | client.transaction;
  return plan_.family == Family::v4 ? xid : xid & 0xff'ffff;
}

bool Fleet::receive(Bytes frame, UdpChecksum checksum, Time now) {
  return receive(std::array{Arrival{frame, checksum}}, now).empty();
}

std::span<const Bytes> Fleet::receive(std::span<const Arrival> arrivals, Time now) {
  size_t sound = 0, strange = 0;
  ReceivedDatagram datagram;
  for (const auto& [frame, checksum] : arrivals) {
    auto& [reply, client, server_mac] = *std::construct_at(&deliveries_[sound]);
    if (!datagram.read(frame, checksum) || !dialect_->read(datagram, reply)) {
      strangers_[strange++] = frame;
    } else if (!datagram.checksums_hold) {
      report(Violation::bad_checksum, reply);
    } else if (reply.violation) {
      report(*reply.violation, reply);
    } else {
      client = &clients_[order_.position_of(reply.client)];
      __builtin_prefetch(client);
      if (reply.kind == Reply::Kind::ack) acked_.prefetch(reply.address);
      server_mac = datagram.from.mac;
      ++sound;
    }
  }
  tally_.received += arrivals.size() - strange;
  for (const auto& [reply, client, server_mac] : std::span(deliveries_).first(sound)) {
    take(*client, reply, server_mac, now);
  }
  return std::span(strangers_).first(strange);
}

void Fleet::take(Client& client, const Reply& reply, Mac server_mac, Time now) {
  if ((reply.xid ^ xid_of(client)) >> transaction_bits != 0) {
    report(Violation::wrong_xid, reply);
  } else if (!is_awaited(client, reply)) {
    ++tally_.late;
  } else if (reply.kind == Reply::Kind::offer) {
    take_offer(client, reply, server_mac, now);
  } else {
    take_ack(client, reply, now);
  }
}

bool Fleet::is_awaited(const Client& client, const Reply& reply) const {
  return client.step != Step::idle && client.transmissions > 0 && reply.xid == xid_of(client) &&
         (reply.kind == Reply::Kind::offer) == (client.step == Step::discover);
}

void Fleet::take_offer(Client& client, const Reply& reply, Mac server_mac, Time now) {
  if (!reply.address) return end_turn(client, tally_.refused);
  tally_.offer_latency.add(now - client.asked_at);
  if (belongs_elsewhere(reply)) report(Violation::wrong_address, reply);
  if (plan_.mode == Mode::discover) return end_turn(client, tally_.completed);

  client.server = note_server(reply.server_id, server_mac);
  // By asking for another address, a client lets go of the one it has.
  if (reply.address != client.address) client.lease_ends = {};
  client.address = reply.address;
  begin(client, Step::request);
}

const Fleet::Servers::value_type* Fleet::note_server(Bytes id, Mac mac) {
  if (last_server_ == nullptr || last_server_->first != text_of(id)) {
    auto known = servers_.find(text_of(id));
    if (known == servers_.end()) known = servers_.emplace(text_of(id), mac).first;
    last_server_ = &*known;
  }
  last_server_->second = mac;
  return last_server_;
}

void Fleet::take_ack(Client& client, const Reply& reply, Time now) {
  if (gives_up_address(client.step)) return end_turn(client, tally_.completed);
  if (!reply.address) {
    client.lease_ends = {};
    return end_turn(client, tally_.refused);
  }
  tally_.ack_latency.add(now - client.asked_at);
  ++(client.step == Step::renew ? tally_.renewals : tally_.leases);
  // Only DHCPv6 may grant another address than was asked for (RFC 8415 §18.3.2).
  if (reply.address != client.address && (plan_.family == Family::v4 || belongs_elsewhere(reply))) {
    report(Violation::wrong_address, reply);
  }
  record_lease(client, reply, now);
  switch (plan_.mode) {
    case Mode::release: return begin(client, Step::release);
    case Mode::decline: return begin(client, Step::decline);
    default: return end_turn(client, tally_.completed);
  }
}

void Fleet::record_lease(Client& client, const Reply& reply, Time now) {
  const auto last = acked_.record(reply.address, client.number);
  if (last && *last != client.number && holds(*last, reply.address, now + clock_grain)) {
    report(Violation::duplicate_address, reply, plan_.mac_of(*last));
  }
  client.address = reply.address;
  // RFC 2131 §4.4.1: a lease runs from when it was asked for.
  client.lease_ends = client.asked_at + std::chrono::seconds(reply.lease_time_s);
  if (on_ack_) on_ack_(reply.mac, reply.address, reply.lease_time_s);
}

std::optional<Mac> Fleet::holder_of(Address address, Time now) const {
  const auto last = acked_.last_holder(address);
  return last && holds(*last, address, now) ? std::optional(plan_.mac_of(*last)) : std::nullopt;
}

bool Fleet::holds(uint32_t client, Address address, Time now) const {
  const Client& record = clients_[order_.position_of(client)];
  return record.address == address && record.lease_ends > now;
}

// A link may have subnets that we do not know of, but none that is another link's.
bool Fleet::belongs_elsewhere(const Reply& reply) const {
  const auto link = plan_.relayed() ? plan_.link_with(reply.address) : std::nullopt;
  return link && *link != plan_.link_of(reply.client);
}

void Fleet::report(Violation violation, const Reply& reply, std::optional<Mac> holder) {
  const auto index = static_cast<size_t>(violation);
  ++tally_.violations[index];
  if (tally_.first_violations.size() == described_violations) return;
  std::string text = violation_names[index];
  if (reply.mac) text += fmt::format(": reply {:#x} to {}", reply.xid, to_string(reply.mac));
  if (reply.address) text += " gives " + to_string(reply.address);
  if (holder) text += fmt::format(", which {} holds", to_string(*holder));
  tally_.first_violations.push_back(std::move(text));
}

}  // namespace leasehold::storm
