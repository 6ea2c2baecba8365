#include "control/cluster/log_follower.h"

#include <fmt/core.h>

#include "control/cluster/event_archive.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

constexpr size_t bytes_per_read = 1 << 20;
constexpr int upkeep_steps_per_turn = 8;
// A card is a little old when it is read. Following that too would lose time at each takeover.
constexpr int64_t clock_tolerance_ms = 250;

bool has_leases_or_hosts(const Store& store) {
  bool found = false;
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    found = row.head().is_lease();
    return !found;
  });
  store.scan_documents("host/", [&](std::string_view, std::string_view) { found = true; });
  return found;
}

template <class Action>
bool reading(const KeyValue& record, Action action) {
  try {
    return action();
  } catch (const BadLogEntry& failure) {
    throw Error(fmt::format("etcd: cannot read {}: {}", record.key, failure.what()));
  }
}

}  // namespace

LogFollower::LogFollower(const KeySchema& keys, const EtcdAccess& access, Store& store,
                         server::LeaseClock& clock, std::string data_dir)
    : keys_(keys),
      client_(access, 2s),
      store_(store),
      clock_(clock),
      data_dir_(std::move(data_dir)),
      position_(AppliedPosition::of(store)),
      read_(position_ ? position_->log : LogPosition()),
      writers_skew_ms_(clock.now_ms() - clock.wall_ms()) {}

void LogFollower::resume() {
  store_.discard_staged();
  position_ = AppliedPosition::of(store_);
  read_ = position_ ? position_->log : LogPosition();
  reader_ = {};
  knows_the_time_ = true;
  writers_skew_ms_ = clock_.now_ms() - clock_.wall_ms();
}

bool LogFollower::is_member_of(const ClusterState& state) const {
  return position_ && state.checkpoint && position_->founding == state.checkpoint->founding;
}

bool LogFollower::is_predecessor_of(const Checkpoint& checkpoint) const {
  return position_ && position_->founding == checkpoint.predecessor.founding;
}

bool LogFollower::is_behind(const ClusterState& state) const {
  return !is_member_of(state) || read_.index < state.head.index;
}

bool LogFollower::has_data() const { return position_ || has_leases_or_hosts(store_); }

std::optional<Seq> LogFollower::last_shared_event(const ClusterState& state) const {
  if (!state.checkpoint || !is_predecessor_of(*state.checkpoint)) return std::nullopt;
  const Seq shared = state.checkpoint->predecessor.event;
  return store_.head() > shared ? std::optional(shared) : std::nullopt;
}

void LogFollower::check_same_cluster(const ClusterState& state) const {
  if (!state.checkpoint) return;
  if (!is_member_of(state)) {
    if (is_predecessor_of(*state.checkpoint) || !has_leases_or_hosts(store_)) return;
    throw Error(
        fmt::format("{} has leases or hosts of its own, and the cluster at {} in etcd has others. "
                    "To join, move "
                    "the directory aside; to start the cluster afresh from it, see docs/cluster.md",
                    data_dir_, keys_.root()));
  }
  const LogPosition own = position_.value().log;
  if (own.index < state.head.index ||
      (own.index == state.head.index && own.bytes == state.head.bytes))
    return;
  throw Error(fmt::format(
      "etcd is behind {}: the log at {} ends at entry {}, and this node has entry {}. Check that "
      "this is the right etcd; if it has lost data, see docs/cluster.md",
      data_dir_, keys_.root(), state.head.index, own.index));
}

AppliedPosition LogFollower::begin_founding() {
  const AppliedPosition position{random_id(), {.event = store_.head()}};
  position.stage(store_);
  commit({clock_.wall_ms(), clock_.now()});
  position_ = position;
  read_ = position.log;
  return position;
}

bool LogFollower::advance(const ClusterState& state) {
  if (!state.checkpoint) return true;
  follow_clock(state);
  if (!is_member_of(state)) load(*state.checkpoint);
  if (read_.index < state.head.index && !replay(state.head)) {
    if (read_.index >= state.checkpoint->replay_from.index) report_gap(*state.checkpoint);
    load(*state.checkpoint);
  }
  if (auto unsaved_state = clock_.unsaved_state()) {
    for (auto& [key, value] : unsaved_state->documents) store_.stage_document(key, value);
  }
  const Stamp now{clock_.wall_ms(), clock_.now()};
  if (store_.staged_bytes() != 0) commit(now);
  keep_up(now);
  return read_.index >= state.head.index;
}

// The cluster's lease clock is that of its active node, whatever each wall clock says. A node
// that lags it honours leases a little longer; one that ran ahead would end them early.
void LogFollower::follow_clock(const ClusterState& state) {
  const NodeInfo* active = state.leader ? state.node_of(state.leader->session) : nullptr;
  if (active == nullptr || active->role != Role::active) return;
  if (std::exchange(last_told_time_ms_, active->lease_clock_ms) == active->lease_clock_ms) return;
  knows_the_time_ = true;
  clock_.take_gap();
  if (std::abs(active->lease_clock_ms - clock_.now_ms()) > clock_tolerance_ms)
    clock_.set(active->lease_clock_ms);
}

// With no active node to ask, the last entry's time is all that is sure to have passed. So it is
// again once the writers' clock has gone back, in a term that this node may never have seen.
void LogFollower::follow_clock(Stamp entry) {
  const int64_t lease_ms = int64_t{entry.lease_time} * 1000;
  const int64_t skew_ms = lease_ms - entry.wall_ms;
  if (skew_ms < std::exchange(writers_skew_ms_, skew_ms) - 1000 - clock_tolerance_ms)
    knows_the_time_ = false;
  if (!knows_the_time_ || clock_.now() < entry.lease_time) clock_.set(lease_ms);
}

void LogFollower::load(const Checkpoint& checkpoint) {
  log::info("loading the cluster's checkpoint");
  const AppliedPosition position{checkpoint.founding, checkpoint.replay_from};
  bool with_archive = true;
  const auto fill = [&](const Store::Filling& filling) {
    const LogEntryVisitor visit{[](Stamp) {}, filling.put_row,
                                [&](std::string_view key, std::optional<std::string_view> value) {
                                  if (value) filling.put_document(key, *value);
                                }};
    LogEntryReader reader;
    for (uint64_t number = 0; number < checkpoint.parts; ++number) {
      const auto parts = client_.get({keys_.part(checkpoint.name, number)}).records;
      if (parts.empty()) throw EtcdError("the checkpoint was replaced while it was read");
      reading(parts[0], [&] { return reader.take(parts[0].value, visit); });
    }
    filling.put_document(AppliedPosition::key, position.text(checkpoint.stream));
    if (with_archive) read_archive(client_, keys_, checkpoint, filling.put_event);
  };
  while (!store_.replace({checkpoint.stream, position.log.event, checkpoint.stamp}, fill)) {
    if (!std::exchange(with_archive, false)) throw DiskFull();
  }
  position_ = position;
  read_ = position.log;
  reader_ = {};
  clock_.set(clock_.now_ms());  // so that its state is stored again
  follow_clock(checkpoint.stamp);
}

// Only a later checkpoint may have made the next segment needless.
void LogFollower::report_gap(const Checkpoint& known) {
  const auto latest = keys_.read(client_.get({keys_.checkpoint()}).records).checkpoint;
  if (latest && latest->name != known.name)
    throw EtcdError("the log was shortened while it was read");
  throw Error(
      fmt::format("etcd: the log at {} lacks entry {}; it has lost data, see docs/cluster.md",
                  keys_.root(), read_.index + 1));
}

// False if the next segment has been deleted.
bool LogFollower::replay(LogPosition head) {
  const std::string next = keys_.segment(read_.index + 1);
  const uint64_t last = std::min(head.index, read_.index + segments_per_read_);
  const std::vector<KeyValue> segments = client_.get({next, keys_.segment(last + 1)}).records;
  if (segments.empty() || segments.front().key != next) return false;
  size_t largest = 1;
  for (const KeyValue& segment : segments) {
    largest = std::max(largest, segment.value.size());
    apply(segment);
  }
  segments_per_read_ = std::clamp<size_t>(bytes_per_read / largest, 2, 128);
  return true;
}

void LogFollower::apply(const KeyValue& segment) {
  LogPosition next{read_.index + 1, read_.bytes + segment.value.size(), read_.event};
  Stamp stamp;
  const LogEntryVisitor visit{[&](Stamp its) { stamp = its; },
                              [&](Seq seq, Change change) {
                                if (seq != ++next.event)
                                  throw BadLogEntry("its events do not follow this node's");
                                store_.stage(change);
                                return true;
                              },
                              [&](std::string_view key, std::optional<std::string_view> value) {
                                store_.stage_document(std::string(key),
                                                      std::optional<std::string>(value));
                              }};
  if (reading(segment, [&] { return reader_.take(segment.value, visit); })) {
    const AppliedPosition position{position_.value().founding, next};
    position.stage(store_);
    commit(stamp);
    position_ = position;
    follow_clock(stamp);
  }
  read_ = next;
}

// A standby has no thread that compacts. A pass may take many turns, so that the log is still read.
void LogFollower::keep_up(Stamp now) {
  for (int step = 0; step < upkeep_steps_per_turn && store_.needs_upkeep(now); ++step) {
    if (!timer_.upkeep(store_, now)) throw DiskFull();
  }
}

void LogFollower::write(server::WriteBatch batch) {
  for (auto& [key, value] : batch.documents)
    store_.stage_document(std::move(key), std::move(value));
  commit({clock_.wall_ms(), clock_.now()});
}

void LogFollower::commit(Stamp stamp) {
  if (timer_.commit(store_, stamp)) return;
  store_.discard_staged();
  clock_.set(clock_.now_ms());  // so that its state is stored again
  read_ = position_ ? position_->log : LogPosition();
  throw DiskFull();
}

}  // namespace leasehold::cluster
