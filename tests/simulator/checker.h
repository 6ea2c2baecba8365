#pragma once

#include "tests/simulator/machine_time.h"
#include "tests/simulator/site.h"

namespace leasehold::test {

struct Claim {
  Mac machine;
  Prefix leased;

  bool operator<(const Claim& other) const {
    return std::pair(machine.bits(), leased) < std::pair(other.machine.bits(), other.leased);
  }
};

// Holds the server to its promises. It knows what clients heard and did, what the operator asked
// for, and what any reader of the store sees; nothing of the workers. A breach throws Error.
class Checker {
 public:
  // When a client began to ask.
  struct Moment {
    Seconds time = 0;
    size_t events = 0;
    uint32_t version = 0;
    unsigned starts = 0;  // of the server
  };

  explicit Checker(const MachineTime& time) : time_(time) {}

  Moment moment() const { return {time_.now(), history_.size(), version_, starts_}; }
  // A client heard an ACK or a Reply. It counts the lifetime from its request (RFC 2131 §4.4.1).
  void promised(Claim claim, Moment asked, Seconds lifetime);
  // A client heard a NAK, or a lifetime of zero.
  void refused(Claim claim);
  // A client has a lease that the store knows nothing of.
  void inherited(Claim claim, Seconds ends) { inherited_[claim] = ends; }
  void given_up(Claim claim) {
    promises_.erase(claim);
    inherited_.erase(claim);
  }
  bool is_promised(Claim claim) const;

  void proposed(const Site& site, config::Removal removal);
  // After each candidate configuration, whatever came of it.
  void in_force(uint32_t version);
  const Site& site() const { return versions_.at(version_).site; }

  // After every step.
  void check(const Store& store, Seconds lease_now);
  // After a restart: no event that could be read is lost or changed.
  void check_recovery(const Store& store);
  // When nothing is left to do: the rows are what the events and the configuration say.
  void check_rest(const Store& store, Seconds lease_now) const;

  // `applied` is among them.
  const std::vector<ChangeHead>& history() const { return history_; }
  size_t lease_count() const { return open_.size(); }

 private:
  struct Promise {
    Seconds ends = 0;
    uint32_t since_version = 0;
  };
  struct Version {
    Site site;
    config::Removal removal = config::Removal::drain;
  };

  // The most that a client may have been told by the time of an answer.
  struct Told {
    Seconds ends = 0;
    size_t events = 0;  // when it asked
  };

  void check_told(Claim claim, Moment asked, Seconds lifetime);
  void follow(const ChangeHead& event);
  void follow_end(const ChangeHead& event);
  bool was_told_to_move(Claim claim) const;

  const MachineTime& time_;
  uint32_t version_ = 0;
  std::map<uint32_t, Version> versions_{{0, {}}};
  unsigned starts_ = 0;
  std::map<Claim, Promise> promises_;
  std::map<Claim, Seconds> inherited_;  // with their ends
  std::map<Claim, Told> told_;       // since the last start, which may have slowed the lease clock
  std::map<Claim, size_t> revoked_;  // with the event's number
  std::map<Address, ChangeHead> open_;  // the leases, by the events alone
  std::vector<ChangeHead> history_;
  std::vector<Seconds> told_ends_;  // of those events, in the true time
};

// Throws unless `kept`.
void require(bool kept, int promise, Claim claim, std::string_view breach);

}  // namespace leasehold::test
