#include "control/server/leases/replay.h"

#include <map>

#include "control/server/server.h"

namespace leasehold::server {
namespace {

// Of the nodes' lease clocks, which count whole seconds.
constexpr Seconds clock_difference = 1;

// A client may give up its address at one node, and at once get it back from another. So the end of
// a lease counts only if no other node can have granted it later. If in doubt, the lease runs out.
class EndJudge {
 public:
  explicit EndJudge(const Store& store) : store_(store) {}

  void note_grant(const SpooledChange& change, const ChangeHead& head) {
    Grants& grants = grants_[head.address];
    grants.last_end = std::max(grants.last_end, head.ends);
    grants.time_by_node[change.node] = change.time;
  }

  // The latest end of the lease that this change ends. None if it is not to count.
  std::optional<Seconds> judge(const SpooledChange& change, Address address) {
    Grants& grants = grants_[address];
    grants.time_by_node.erase(change.node);
    const auto may_be_later = [&](Seconds time) { return time + clock_difference >= change.time; };
    bool is_in_doubt = std::ranges::any_of(
        grants.time_by_node, [&](const auto& entry) { return may_be_later(entry.second); });
    Seq row_seq = 0;
    store_.scan_rows({address, address}, [&](Seq seq, Change row) {
      if (!row.head().is_lease()) return false;
      grants.last_end = std::max(grants.last_end, row.head().ends);
      row_seq = seq;
      return false;
    });
    if (row_seq > change.known) is_in_doubt |= may_be_later(time_of(row_seq));
    return is_in_doubt ? std::nullopt : std::optional(grants.last_end);
  }

 private:
  struct Grants {
    Seconds last_end = 0;
    std::map<size_t, Seconds> time_by_node;  // of those that their nodes have not ended
  };

  // Now, for all that is known, if the journal no longer has it.
  Seconds time_of(Seq event) const {
    Seconds time = store_.last_stamp().lease_time;
    (void)store_.scan_events(event - 1, [&](Seq, Stamp stamp, Change) {
      time = stamp.lease_time;
      return false;
    });
    return time;
  }

  const Store& store_;
  std::map<Address, Grants> grants_;
};

// In the order of time. They point into `spooled`.
std::vector<Change> plan_replay(std::vector<SpooledChange>& spooled, const Store& store) {
  std::ranges::stable_sort(spooled, {}, &SpooledChange::time);
  EndJudge ends(store);
  std::vector<Change> changes;
  for (SpooledChange& each : spooled) {
    const Change change(each.bytes.data());
    const ChangeHead head = change.head();
    if (head.is_lease()) {
      ends.note_grant(each, head);
    } else if (const std::optional<Seconds> last_end = ends.judge(each, head.address)) {
      leasehold::store(each.bytes.data() + offsetof(ChangeHead, ends), *last_end);
    } else {
      continue;
    }
    changes.push_back(change);
  }
  return changes;
}

}  // namespace

bool is_spooled(const ChangeHead& change) {
  constexpr std::array events{Event::granted, Event::renewed, Event::released, Event::declined,
                              Event::replaced};
  return std::ranges::count(events, change.event) != 0;
}

size_t Server::replay(std::vector<SpooledChange> changes) {
  std::atomic<size_t> conflicts = 0;
  between_changes([&] {
    workers_.await_changes();
    const std::vector<Change> planned = plan_replay(changes, store_);
    workers_.command([&](unsigned) { return Replay{planned, &conflicts}; });
  });
  return conflicts;
}

}  // namespace leasehold::server
