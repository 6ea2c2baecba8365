#include "tests/simulator/client.h"

#include "dataplane/engine/engine.h"

namespace leasehold::test {
namespace {

// The high bits of a transaction id name the client.
constexpr unsigned xid_count_bits = 16;

// DHCP has no order between transactions: a late RELEASE or REQUEST looks like a new one. So a
// client does not start over until its former frames are gone, from the wire, from a hand-over and
// from among those that a worker holds aside.
constexpr Seconds frame_lifetime = 2 * Wire::longest_delay + Engine::timeout + 3;

bool is_v4(Bytes frame) { return Packet::read(frame).from.address.is_v4(); }
Dhcp6 read6(Bytes frame) { return Dhcp6::read(Packet::read(frame), Type6::relay_reply); }

}  // namespace

SimulatedClient::SimulatedClient(unsigned index, unsigned machine, Kind kind, const Site& site,
                                 Checker& checker, Wire& requests)
    : checker_(checker),
      requests_(requests),
      kind_(kind),
      v4_(machine),
      v6_(machine),
      xid_(index << xid_count_bits) {
  const unsigned rack = Site::rack_of(machine);
  if (rack == 0) return;
  v4_.relay = site.relay(Family::v4, rack);
  v6_.relay = Relay6{.link = site.relay(Family::v6, rack), .peer = eui64_link_local(v6_.mac)};
}

unsigned SimulatedClient::addressee_of(Bytes reply) {
  return (is_v4(reply) ? Reply4(reply).xid() : read6(reply).xid) >> xid_count_bits;
}

void SimulatedClient::act(Dice& dice) {
  using enum Move;
  if ((is_bound() || is_renewing()) && now() >= ends_) give_up();
  if (state_ == State::idle) {
    if (now() < silent_until_) return;
    dice.one_in(2) ? boot_next_stage() : solicit();
  } else if (is_bound()) {
    make(dice.among(
        std::array{renew, renew, renew, renew, rebind, rebind, reboot, reboot, release, decline}));
  } else if (!dice.one_in(4)) {
    transmit();
  } else if (is_renewing()) {
    state_ = State::bound;
  } else {
    give_up();
  }
}

void SimulatedClient::inherit(Address address, Seconds ends) {
  leased_ = {address, 0};
  v4_.address = address;
  ends_ = ends;
  state_ = State::bound;
  checker_.inherited(claim(), ends);
}

void SimulatedClient::make(Move move) {
  if (move == Move::reboot) return give_up();
  constexpr std::array types{Type6::renew, Type6::rebind, Type6::solicit, Type6::release,
                             Type6::decline};
  if (kind_ == Kind::address4) {
    begin(State::renewing, message4(move));
  } else {
    begin(State::renewing, message6(types.at(static_cast<size_t>(move)), leased_));
  }
  if (move == Move::release || move == Move::decline) give_up();
}

void SimulatedClient::boot_next_stage() {
  give_up();
  ++stage_;
  v4_.options = {{option4::client_id, {0, stage_}}};
  v6_.duid = duid_uuid(stage_);  // which other machines present too
  solicit();
}

void SimulatedClient::solicit() {
  if (kind_ == Kind::address4) return begin(State::selecting, v4_.discover());
  begin(State::selecting, message6(Type6::solicit));
}

template <class Message>
void SimulatedClient::begin(State state, Message message) {
  state_ = state;
  message.xid = ++xid_;
  request_ = message.frame();
  asked_ = checker_.moment();
  transmit();
}

void SimulatedClient::transmit() {
  requests_.put({request_, now()});
  if (state_ != State::selecting) silent_until_ = now() + frame_lifetime;
}

void SimulatedClient::give_up() {
  checker_.given_up(claim());
  state_ = State::idle;
}

Request4 SimulatedClient::message4(Move move) const {
  switch (move) {
    case Move::renew: return v4_.renewing();
    case Move::rebind: return v4_.rebinding();
    case Move::release: return v4_.releasing();
    default: return v4_.declining();
  }
}

Dhcp6 SimulatedClient::message6(Type6 type, Prefix listed) const {
  const Ia6 ia = kind_ == Kind::prefix ? ia_pd(stage_, listed) : ia_na(stage_, listed.address);
  return v6_.message_to(server_duid(), type, {ia});
}

void SimulatedClient::hear(Bytes reply) {
  if (state_ == State::idle || is_bound()) return;
  kind_ == Kind::address4 ? hear4(Reply4(reply)) : hear6(read6(reply));
}

void SimulatedClient::hear4(const Reply4& reply) {
  if (reply.xid() != xid_) return;
  offered_ = reply.yiaddr();
  if (reply.type() == Type4::offer) return begin(State::requesting, v4_.selecting(reply));
  if (reply.type() == Type4::nak) return take_refusal();
  v4_.address = reply.yiaddr();
  bind({reply.yiaddr(), 0}, reply.number(option4::lease_time));
}

void SimulatedClient::hear6(const Dhcp6& reply) {
  if (reply.xid != xid_) return;
  const std::vector<Ia6> ias = reply.ias();
  if (ias.empty() || ias[0].leases.empty() || ias[0].leases[0].valid == 0) return take_refusal();
  const Lease6& lease = ias[0].leases[0];
  const Prefix leased{lease.address, lease.length};
  offered_ = lease.address;
  if (reply.type == Type6::advertise)
    return begin(State::requesting, message6(Type6::request, leased));
  bind(leased, lease.valid);
}

void SimulatedClient::bind(Prefix leased, Seconds lifetime) {
  require(leased == leased_ || !checker_.is_promised(claim()), 3, claim(),
          "is renewed as another address");
  leased_ = leased;
  ends_ = after(asked_.time, lifetime);
  state_ = State::bound;
  checker_.promised(claim(), asked_, lifetime);
}

void SimulatedClient::take_refusal() {
  checker_.refused(claim());
  state_ = State::idle;
}

}  // namespace leasehold::test
