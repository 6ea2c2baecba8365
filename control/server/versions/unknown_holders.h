#pragma once

#include "control/config/config.h"
#include "control/server/lease_clock.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::server {

// The times in which machines may hold pool addresses that the store knows no lease of. Pools probe
// meanwhile. They are stored, so a restart or a takeover neither starts nor ends one.
class UnknownHolders {
 public:
  enum class Cause : uint8_t { new_store, restored, clock, new_pool, other_node };
  struct Period {
    Cause cause;
    Seconds since;
    Seconds until;
    std::vector<Range> ranges;  // sorted and disjoint

    bool operator==(const Period&) const = default;
  };

  // Where every lease is infinite, no time is long enough.
  static constexpr Seconds time_for_infinite_leases = 24 * 3600;

  static UnknownHolders stored(const Store& store);
  void put(WriteBatch& batch) const;

  // At a start with the stored configuration: adds what a restore or the clock has left unknown.
  void note_start(const Store& store, const config::Config& config, const HostIndex& hosts,
                  const LeaseClock::Gap& gap, Seconds now);
  // Adds the leases that another node may have given up to that time, unless they were added
  // before.
  void note_other_node(const config::Config& config, const HostIndex& hosts, Seconds time);
  // Adds the pools that `before` lacks or had only a share of. It is null for the first file.
  void note_pools(const Topology* before, const config::Config& config, const HostIndex& hosts,
                  Seconds now);

  // 0 if the holders of all the range are known.
  Seconds until(Range range) const;
  // The same for the last restore, after which even a stored lease may be out of date.
  Seconds restored_until() const;
  // Those in which some pool probes now.
  std::vector<Period> in_effect(const Topology& topology, Seconds now) const;

  bool operator==(const UnknownHolders&) const = default;

 private:
  void add(Period period);

  std::string stream_;  // of the store that this was written to; a restore gives it another
  std::vector<Period> periods_;
};

std::string_view name_of(UnknownHolders::Cause cause);
// As the rest of a sentence: "the store is new".
std::string_view explanation(UnknownHolders::Cause cause);

}  // namespace leasehold::server
