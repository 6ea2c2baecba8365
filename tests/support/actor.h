#pragma once

#include "tests/support/client4.h"
#include "tests/support/client6.h"
#include "tests/support/promise_checker.h"

namespace leasehold::test {

// A client for one address or prefix that never waits: it makes frames and hears replies, in any
// order with others, and tells the checker. Its transaction id finds it again.
class Actor {
 public:
  enum class Move : uint8_t { start_over, renew, rebind, release, decline };

  Actor(TestServer& server, PromiseChecker& checker, uint32_t xid, uint32_t number, Kind kind,
        Address relay);

  static uint32_t xid_of(Bytes reply);

  // With no lease, every move is to start over.
  Buffer make(Move move);
  // Returns the request that follows an offer; otherwise nothing.
  Buffer hear(Bytes reply);
  // Whether it renews a lease that it was promised, and has not heard back.
  bool is_owed_an_answer() const { return renewing_ && holds_lease(); }
  // The server will not answer what was sent so far.
  void give_up_waiting() { renewing_ = false; }

 private:
  bool holds_lease() const { return checker_.is_promised(v4_.mac, leased_); }
  Buffer frame_of(auto message) const {
    message.xid = xid_;
    return message.frame();
  }
  Buffer make4(Move move) const;
  Buffer make6(Move move) const;
  Buffer hear4(const Reply4& reply);
  Buffer hear6(const Dhcp6& reply);

  PromiseChecker& checker_;
  uint32_t xid_;
  Kind kind_;
  Client4 v4_;
  Client6 v6_;
  Prefix leased_;
  bool renewing_ = false;
};

}  // namespace leasehold::test
