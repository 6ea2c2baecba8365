#pragma once

#include <set>

#include "tests/support/test_server.h"

namespace leasehold::test {

// Holds a server to promises 1, 3 and 4. It knows only what clients heard and did, what the
// operator allowed, and what the store lists. A broken promise throws Error.
class PromiseChecker {
 public:
  explicit PromiseChecker(TestServer& server) : server_(server) {}

  // A client heard an ACK or a Reply.
  void promised(Mac machine, Prefix leased, Seconds lifetime);
  // A client heard a NAK, or a lifetime of zero.
  void refused(Mac machine, Prefix leased);
  // A client is about to release or decline, or to start over without this lease.
  void given_up(Mac machine, Prefix leased);
  // The operator asked for `move` or `revoke` with this version of the configuration.
  void allow(Removal removal, uint32_t version) { removals_[version] = removal; }

  // Call this when the server has settled.
  void check();
  // The events that have been checked, `applied` among them.
  const std::vector<ChangeHead>& history() const { return history_; }
  bool is_promised(Mac machine, Prefix leased) const;

 private:
  struct Claim {
    Mac machine;
    Prefix leased;

    bool operator<(const Claim& other) const {
      return std::pair(machine.bits(), leased) < std::pair(other.machine.bits(), other.leased);
    }
  };

  void read_events();
  void follow(const ChangeHead& event);
  void check_end(const ChangeHead& event, Seconds stored_end);
  void check_rows() const;
  Removal removal_of(uint32_t version) const;

  TestServer& server_;
  std::map<Claim, Seconds> promises_;
  std::set<Claim> evicted_;
  std::map<Claim, Seconds> revoked_;  // with the end that it had
  std::map<uint32_t, Removal> removals_;
  std::map<Address, ChangeHead> open_;  // the leases, by the events alone
  std::vector<ChangeHead> history_;
};

}  // namespace leasehold::test
