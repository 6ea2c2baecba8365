#include "control/cluster/checkpointer.h"

#include "control/cluster/log_entry.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// A node that joins makes a commit for each entry of two such stretches.
constexpr uint64_t max_entries_between = 10'000;
constexpr size_t entry_bytes = 1 << 20;
// etcd serves nobody while it deletes.
constexpr uint64_t deletions_at_once = 1000;
// The nodes' cards make revisions even when nothing else happens.
constexpr auto tidying_interval = 5min;
// A warning should end soon after its cause.
constexpr auto tidying_interval_in_trouble = 3s;

}  // namespace

Checkpointer::Checkpointer(LeaderLease& leader_lease, const EtcdAccess& access, const Store& store,
                           uint64_t log_bytes, sys::Warnings& warnings)
    : leader_lease_(leader_lease),
      client_(access, 2s),
      store_(store),
      log_bytes_(log_bytes),
      archive_(leader_lease, client_, store, log_bytes),
      compactor_(client_, warnings, log_bytes),
      next_tidying_(std::chrono::steady_clock::now() + 10s) {}

void Checkpointer::found(Predecessor predecessor) {
  const AppliedPosition position = AppliedPosition::of(store_).value();
  latest_.predecessor = std::move(predecessor);
  latest_ = write_parts(position);
  latest_.replay_from = position.log;
  // All of it now, since the other nodes load the checkpoint as soon as it is there.
  archive_.open(latest_.founding);
  while (archive_.extend(position.log.event)) {
  }
  const std::string checkpoint = latest_.text();
  const std::string head = position.log.text();
  // A try that timed out may land at any later time, so no write here may undo a later one.
  leader_lease_.run(
      client_, {.when = {UnchangedSince{{keys_.checkpoint()}, latest_.name}},
                .then = {Erase{KeyRange::under(keys_.log())}, Put{keys_.checkpoint(), checkpoint},
                         Put{keys_.head(), head}}});
}

void Checkpointer::resume(Checkpoint latest) {
  latest_ = std::move(latest);
  archive_.open(latest_.founding);
}

void Checkpointer::step() {
  if (latest_.format != format_version && may_raise_format_) {
    Checkpoint raised = latest_;
    raised.format = format_version;
    put(raised, leader_lease_.run(client_, {}).revision);
  }
  // One chunk a step bounds what commits lose to it. It has until the next checkpoint to get there.
  archive_.extend(latest_.taken.event);
  const AppliedPosition position = AppliedPosition::of(store_).value();
  if (is_due(position.log)) {
    Checkpoint next = write_parts(position);
    next.replay_from = latest_.taken;
    put(next, next.name);
  } else if (std::chrono::steady_clock::now() < next_tidying_) {
    return;
  }
  delete_overtaken();
  archive_.trim();
  const uint64_t written = position.log.bytes + part_bytes_ + archive_.written_bytes();
  compactor_.compact({leader_lease_.run(client_, {}).revision, written});
  next_tidying_ = std::chrono::steady_clock::now() +
                  (compactor_.is_warning() ? tidying_interval_in_trouble : tidying_interval);
}

void Checkpointer::put(Checkpoint next, Revision unchanged_since) {
  const std::string text = next.text();
  leader_lease_.run(client_, {.when = {UnchangedSince{{keys_.checkpoint()}, unchanged_since}},
                              .then = {Put{keys_.checkpoint(), text}}});
  latest_ = std::move(next);
}

bool Checkpointer::is_due(LogPosition now) const {
  return now.bytes - latest_.taken.bytes >= log_bytes_ / 2 ||
         now.index - latest_.taken.index >= max_entries_between;
}

// The store goes on changing, but only by what the log has after `position`.
Checkpoint Checkpointer::write_parts(const AppliedPosition& position) {
  Checkpoint checkpoint{.founding = position.founding,
                        .stream = store_.stream(),
                        .name = leader_lease_.run(client_, {}).revision,
                        .taken = position.log,
                        .stamp = store_.last_stamp(),
                        .format = latest_.format,
                        .predecessor = latest_.predecessor};
  LogEntryWriter entry;
  const auto send_beyond = [&](size_t bytes) {
    if (entry.size() <= bytes) return true;
    for (const std::string& segment : entry.take_segments()) {
      const std::string key = keys_.part(checkpoint.name, checkpoint.parts++);
      leader_lease_.run(client_, {.then = {Put{key, segment}}});
      part_bytes_ += segment.size();
    }
    return true;
  };
  store_.scan_documents("", [&](std::string_view key, std::string_view value) {
    if (is_shared(key)) entry.add_document(key, value);
    send_beyond(entry_bytes);
  });
  store_.scan_rows(Range::everything(), [&](Seq seq, Change row) {
    entry.add_changes(seq, row.bytes());
    return send_beyond(entry_bytes);
  });
  send_beyond(0);
  return checkpoint;
}

void Checkpointer::delete_overtaken() {
  const KeyRange all = KeyRange::under(keys_.all_parts());
  const KeyRange kept = KeyRange::under(keys_.parts(latest_.name));
  const Revision now = leader_lease_.run(client_, {}).revision;
  leader_lease_.run(client_,
                    {.when = {UnchangedSince{all, now}},
                     .then = {Erase{{all.first, kept.first}}, Erase{{kept.end, all.end}}}});

  const uint64_t end = latest_.replay_from.index + 1;
  const KeyRange overtaken{keys_.segment(0), keys_.segment(end)};
  const auto oldest = leader_lease_.run(client_, {.then = {Get{overtaken, 1}}}).records;
  if (oldest.empty()) return;
  for (uint64_t next = std::stoull(oldest[0].key.substr(oldest[0].key.rfind('/') + 1));
       next < end;) {
    next = std::min(next + deletions_at_once, end);
    leader_lease_.run(client_, {.then = {Erase{{overtaken.first, keys_.segment(next)}}}});
  }
}

}  // namespace leasehold::cluster
