#include "control/cluster/log_writer.h"

namespace leasehold::cluster {

using namespace std::chrono_literals;

LogWriter::LogWriter(LeaderLease& leader_lease, const EtcdAccess& access, AppliedPosition head)
    : leader_lease_(leader_lease), client_(access, 1s), position_(std::move(head)) {}

void LogWriter::add_document(const std::string& key, const std::optional<std::string>& value) {
  if (is_shared(key)) entry_.add_document(key, value);
}

void LogWriter::replicate(Store::StagedChanges changes, Stamp now) {
  // What a failure has left staged must not pass for replicated at a second try.
  if (leader_lease_.time_left() == 0ms) leader_lease_.step_down(leader_lease_.reason_for_end());
  if (changes.count == 0 && entry_.size() == 0) return;
  const Seq last_before = position_.log.event;
  entry_.add_stamp(now);
  if (has_first_format_) {
    entry_.add_changes(last_before + 1, changes.bytes);
  } else {
    entry_.add_columns(last_before + 1, changes.bytes);
  }
  const std::vector<std::string> segments = entry_.take_segments();
  for (const std::string& segment : segments)
    append(segment, last_before + (&segment == &segments.back() ? changes.count : 0));
}

Seconds LogWriter::withheld_until() {
  return leader_lease_.time_left() > 0ms ? withheld_until_.load() : 0;
}

// A try that timed out may have taken effect, now or later. All tries carry the same bytes and
// demand the same head, so at most one of them counts, and the head tells whether one has.
void LogWriter::append(std::string_view segment, Seq last_event) {
  const KeySchema& keys = leader_lease_.keys;
  const LogPosition before = position_.log;
  const LogPosition next{before.index + 1, before.bytes + segment.size(), last_event};
  const std::string head = next.text();
  const TxnResult outcome = leader_lease_.run(
      client_, {.when = {HasValue{keys.head(), before.text()}},
                .then = {Put{keys.segment(next.index), segment}, Put{keys.head(), head}},
                .otherwise = {Get{{keys.head()}}}});
  if (!outcome.succeeded && (outcome.records.empty() || outcome.records[0].value != head))
    leader_lease_.step_down("another node has written to the cluster's log in etcd");
  position_.log = next;
}

}  // namespace leasehold::cluster
