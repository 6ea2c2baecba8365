#include "tests/support/actor.h"

namespace leasehold::test {
namespace {

bool is_v4(Bytes frame) { return Packet::read(frame).from.address.is_v4(); }
Dhcp6 read6(Bytes frame) { return Dhcp6::read(Packet::read(frame), Type6::relay_reply); }

}  // namespace

Actor::Actor(TestServer& server, PromiseChecker& checker, uint32_t xid, uint32_t number, Kind kind,
             Address relay)
    : checker_(checker), xid_(xid), kind_(kind), v4_(server, number), v6_(server, number) {
  v4_.relay = relay;
  if (relay) v6_.relay = Relay6{.link = relay};
}

uint32_t Actor::xid_of(Bytes reply) {
  return is_v4(reply) ? Reply4(reply).xid() : read6(reply).xid;
}

Buffer Actor::make(Move move) {
  if (!holds_lease()) move = Move::start_over;
  renewing_ = move == Move::renew || move == Move::rebind;
  if (!renewing_) checker_.given_up(v4_.mac, leased_);
  return kind_ == Kind::address4 ? make4(move) : make6(move);
}

Buffer Actor::make4(Move move) const {
  switch (move) {
    case Move::renew: return frame_of(v4_.renewing());
    case Move::rebind: return frame_of(v4_.rebinding());
    case Move::release: return frame_of(v4_.releasing());
    case Move::decline: return frame_of(v4_.declining());
    default: return frame_of(v4_.discover());
  }
}

Buffer Actor::make6(Move move) const {
  constexpr std::array types{Type6::solicit, Type6::renew, Type6::rebind, Type6::release,
                             Type6::decline};
  const Prefix listed = move == Move::start_over ? Prefix() : leased_;
  const Ia6 ia = kind_ == Kind::prefix ? ia_pd(1, listed) : ia_na(1, listed.address);
  return frame_of(v6_.message(types.at(static_cast<size_t>(move)), {ia}));
}

Buffer Actor::hear(Bytes reply) {
  renewing_ = false;
  return kind_ == Kind::address4 ? hear4(Reply4(reply)) : hear6(read6(reply));
}

Buffer Actor::hear4(const Reply4& reply) {
  if (reply.type() == Type4::offer) return frame_of(v4_.selecting(reply));
  if (reply.type() == Type4::nak) {
    checker_.refused(v4_.mac, leased_);
  } else {
    leased_ = {v4_.address = reply.yiaddr(), 0};
    checker_.promised(v4_.mac, leased_, reply.number(option4::lease_time));
  }
  return {};
}

Buffer Actor::hear6(const Dhcp6& reply) {
  const std::vector<Ia6> ias = reply.ias();
  const bool has_lease = !ias.empty() && !ias[0].leases.empty() && ias[0].leases[0].valid != 0;
  if (reply.type == Type6::advertise)
    return has_lease ? frame_of(v6_.message(Type6::request, ias)) : Buffer();
  if (!has_lease || ias[0].leases[0] != leased_) checker_.refused(v6_.mac, leased_);
  if (has_lease) {
    leased_ = {ias[0].leases[0].address, ias[0].leases[0].length};
    checker_.promised(v6_.mac, leased_, ias[0].leases[0].valid);
  }
  return {};
}

}  // namespace leasehold::test
