#pragma once

#include <deque>
#include <functional>
#include <map>

#include "control/explain/decoded.h"
#include "control/explain/dry_run.h"

namespace leasehold::explain {

// Compares another server's replies with those that a snapshot would give.
//
// Which free address a server picks is no difference. So each request gets a dry run as if the
// client had had from us the address that the other server gives it, and as if it had named us.
class Shadow {
 public:
  // A request that has no reply by then was not answered. dnsmasq may ping for three seconds.
  static constexpr Seconds timeout = 5;
  static constexpr size_t max_waiting = 100'000;

  struct Difference {
    std::string client;   // its MAC, or else its client-id
    std::string request;  // "discover"
    std::string field;    // "reply" where the types differ, or else as Decoded names it
    std::string theirs;   // empty for none
    std::string ours;
  };
  using Reporter = std::function<void(const Difference&)>;

  Shadow(Snapshot snapshot, Reporter report);

  Snapshot& snapshot() { return dry_run_.snapshot(); }
  // A frame of either direction, as seen on a port.
  void see(Frame frame, Seconds now);
  // Judges the requests that have waited in vain.
  void pass_time(Seconds now);

  uint64_t compared() const { return compared_; }
  uint64_t differing() const { return differing_; }

 private:
  using Key = std::pair<uint32_t, Buffer>;  // the transaction and the client

  struct Asked {
    Buffer frame;
    uint16_t port = 0;
    Seconds time = 0;
    bool is_answered = false;
  };

  void compare(const Asked& asked, const Decoded* theirs);
  Buffer addressed_to_us(const Asked& asked);
  void pretend_leases(const Decoded& theirs, bool is_bound);

  DryRun dry_run_;
  Reporter report_;
  std::map<Key, Asked> asked_;
  std::deque<std::pair<Seconds, Key>> in_order_;
  uint64_t compared_ = 0;
  uint64_t differing_ = 0;
};

}  // namespace leasehold::explain
