#pragma once

#include "tests/simulator/checker.h"
#include "tests/simulator/wire.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {

// A machine's client for one address or prefix. It retransmits, gives up, ignores stale replies,
// boots into other stages, and tells the checker what it believes.
class SimulatedClient {
 public:
  enum class Move : uint8_t { renew, rebind, reboot, release, decline };

  SimulatedClient(unsigned index, unsigned machine, Kind kind, const Site& site, Checker& checker,
                  Wire& requests);

  // The index of the client that a reply is for.
  static unsigned addressee_of(Bytes reply);

  // Does something that suits its state.
  void act(Dice& dice);
  void hear(Bytes reply);

  // It has a lease from a server whose store is lost.
  void inherit(Address address, Seconds ends);
  // For a client that holds a lease.
  void make(Move move);
  // Asks for an address under a new client-id, DUID and IAID.
  void boot_next_stage();

  Claim claim() const { return {v4_.mac, leased_}; }
  Kind kind() const { return kind_; }
  // Whether it answers a probe. An ACK is taken to be quicker than that.
  bool uses(Address address) const {
    return state_ == State::requesting
               ? address == offered_
               : (is_bound() || is_renewing()) && leased_ == Prefix{address, 0};
  }
  bool is_bound() const { return state_ == State::bound; }
  bool is_renewing() const { return state_ == State::renewing; }

 private:
  enum class State : uint8_t { idle, selecting, requesting, bound, renewing };

  Seconds now() const { return checker_.moment().time; }
  void solicit();
  template <class Message>
  void begin(State state, Message message);
  void transmit();
  void give_up();
  Request4 message4(Move move) const;
  Dhcp6 message6(Type6 type, Prefix listed = {}) const;
  void hear4(const Reply4& reply);
  void hear6(const Dhcp6& reply);
  void bind(Prefix leased, Seconds lifetime);
  void take_refusal();

  Checker& checker_;
  Wire& requests_;
  Kind kind_;
  Machine4 v4_;
  Machine6 v6_;
  uint8_t stage_ = 1;

  State state_ = State::idle;
  uint32_t xid_;
  Buffer request_;
  Checker::Moment asked_;
  Address offered_;
  Prefix leased_;
  Seconds ends_ = 0;
  Seconds silent_until_ = 0;
};

}  // namespace leasehold::test
