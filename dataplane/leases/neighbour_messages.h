#pragma once

#include "base/address.h"
#include "base/seconds.h"
#include "dataplane/snapshot/relay_patterns.h"

// What the workers and control's NeighbourMonitor tell each other. Control keeps the observations;
// the owner of an address alone knows whether a lease explains it, and keeps it out of the pools.

namespace leasehold {

// To a worker.
struct NeighbourUpdate {
  enum class Kind : uint8_t {
    seen,      // in traffic that anybody could have forged
    informed,  // the same, in a DHCPINFORM
    answered,  // to a probe of ours
    silent,    // to a probe of ours
    dropped,   // control keeps it no longer, though it may be in use
    relay,     // a relay has the address
    // The answers to `wants_holder_probe`.
    holder_gone,
    holder_stays,  // it answered, or was not asked
    relay_data,    // the answer to `wants_relay_data`
  };

  Address address;
  Mac mac;  // none behind a relay
  Kind kind;
  Seconds last_seen = 0;  // of a stored observation
  RelaySummary summary{};
  uint64_t question = 0;  // as the report had it
};

// From a worker. One that finds the queue full is lost, and the next observation or retry repeats
// it.
struct NeighbourReport {
  enum class Kind : uint8_t {
    // The answers to `seen`, `informed` and `answered`.
    unexplained,  // no lease covers it
    explained,    // it is this machine's lease; also sent when its machine takes an observed one
    conflict,     // it is leased to another machine, which is `holder`
    // News of the worker's own.
    informed,            // a client with this address asked for options alone
    declined,            // a client found it in use
    wants_probe,         // a client waits for it, until `answered` or `silent`
    relay,               // a request came through it
    wants_holder_probe,  // the machine `mac` wants it, and `holder` has the lease
    wants_relay_data,    // for a unicast renewal
    started_over,        // the holder of this draining lease has
    goes_on,             // and then renewed it after all
  };
  // Where the machine that wants a lease is plugged in, if it must be where the holder was.
  struct Port {
    bool must_match = false;
    uint64_t digest = 0;
    Address of_lease;  // for a unicast renewal, which names none
  };

  Address address;
  Mac mac;
  Mac holder;
  Kind kind;
  NeighbourUpdate::Kind cause = NeighbourUpdate::Kind::seen;  // what it answers
  uint64_t question = 0;
  Port port{};
};

// One worker's reports that are not yet passed on.
class NeighbourReports {
 public:
  bool has_room() const { return count_ < reports_.size(); }
  void add(const NeighbourReport& report) {
    if (has_room()) reports_[count_++] = report;
  }
  std::span<const NeighbourReport> pending() const { return {reports_.data(), count_}; }
  void clear() { count_ = 0; }

 private:
  size_t count_ = 0;
  std::array<NeighbourReport, 512> reports_;
};

}  // namespace leasehold
