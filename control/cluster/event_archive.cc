#include "control/cluster/event_archive.h"

#include <fmt/core.h>

#include "base/text.h"
#include "control/cluster/log_entry.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

// A node that joins loads all of it in one transaction.
constexpr uint64_t max_archive_bytes = 64 << 20;
constexpr uint64_t max_archive_events = 2'000'000;
// Before compression, so that a chunk is always one segment.
constexpr size_t max_chunk_bytes = max_segment_bytes - (32 << 10);
// About what an event takes at best. It only spares the writing of what would be trimmed at once.
constexpr uint64_t least_event_bytes = 8;

std::string all_archives(const KeySchema& keys) { return keys.root() + "archive/"; }

std::string archive_prefix(const KeySchema& keys, const std::string& founding) {
  return all_archives(keys) + founding + "/";
}

std::string chunk_key(const std::string& prefix, const ArchiveChunk& chunk) {
  return fmt::format("{}{:020}-{}-{}-{}", prefix, chunk.first, chunk.last, chunk.wall_s,
                     chunk.bytes);
}

Txn list_chunks(const std::string& prefix) {
  return {.then = {Get{.keys = KeyRange::under(prefix), .keys_only = true}}};
}

std::deque<ArchiveChunk> chunks_in(const TxnResult& listing, const std::string& prefix) {
  std::deque<ArchiveChunk> chunks;
  for (const KeyValue& record : listing.records) {
    std::vector<uint64_t> numbers;
    for (const auto word : split(std::string_view(record.key).substr(prefix.size()), "-")) {
      if (const auto number = parse_decimal<uint64_t>(word)) numbers.push_back(*number);
    }
    if (numbers.size() == 4) chunks.push_back({numbers[0], numbers[1], numbers[2], numbers[3]});
  }
  return chunks;
}

// Adds the events from `chunk.first` up to `last` that fit, and notes the last of them.
void pack_events(const Store& store, Seq last, size_t max_bytes, ArchiveChunk& chunk,
                 LogEntryWriter& entry) {
  Buffer run;
  Seq run_first = chunk.first;
  Stamp run_stamp;
  const auto end_run = [&] {
    if (run.empty()) return;
    entry.add_stamp(run_stamp);
    // No node of the first format reads the archive.
    entry.add_columns(std::exchange(run_first, chunk.last + 1), run);
    run.clear();
  };
  (void)store.scan_events(chunk.first - 1, [&](Seq seq, Stamp stamp, Change change) {
    if (stamp.wall_ms != run_stamp.wall_ms || stamp.lease_time != run_stamp.lease_time) end_run();
    run_stamp = stamp;
    run.insert(run.end(), change.bytes().begin(), change.bytes().end());
    chunk.last = seq;
    return seq < last && entry.size() + run.size() < max_bytes;
  });
  end_run();
  chunk.wall_s = static_cast<uint64_t>(std::max<int64_t>(run_stamp.wall_ms / 1000, 0));
}

// Throws BadLogEntry unless the value has just the events that its key names.
void unpack_events(const ArchiveChunk& chunk, std::string_view value,
                   const Store::EventVisitor& visit) {
  Seq next = chunk.first;
  Stamp stamp;
  const LogEntryVisitor each{[&](Stamp its) { stamp = its; },
                             [&](Seq seq, Change change) {
                               if (seq != next++) throw BadLogEntry("its events are out of order");
                               return visit(seq, stamp, change);
                             },
                             [](std::string_view, std::optional<std::string_view>) {}};
  if (!LogEntryReader().take(value, each) || next != chunk.last + 1)
    throw BadLogEntry("it lacks events");
}

}  // namespace

ArchiveWriter::ArchiveWriter(LeaderLease& leader_lease, EtcdClient& client, const Store& store,
                             uint64_t log_bytes)
    : leader_lease_(leader_lease),
      client_(client),
      store_(store),
      max_bytes_(std::min(log_bytes, max_archive_bytes)) {}

void ArchiveWriter::open(const std::string& founding) {
  prefix_ = archive_prefix(leader_lease_.keys, founding);
  const KeyRange all = KeyRange::under(all_archives(leader_lease_.keys));
  const KeyRange own = KeyRange::under(prefix_);
  leader_lease_.run(client_, {.then = {Erase{{all.first, own.first}}, Erase{{own.end, all.end}}}});
  chunks_ = chunks_in(leader_lease_.run(client_, list_chunks(prefix_)), prefix_);
  next_ = chunks_.empty() ? 1 : chunks_.back().last + 1;
}

bool ArchiveWriter::extend(Seq last) {
  if (next_ > last) return false;
  ArchiveChunk chunk;
  LogEntryWriter entry;
  try {
    const Seq beyond_room =
        last - std::min({last, max_archive_events, max_bytes_ / least_event_bytes});
    chunk.first = next_ = std::max({next_, store_.oldest(), beyond_room + 1});
    if (next_ > last) return false;
    pack_events(store_, last, std::min<size_t>(max_chunk_bytes, max_bytes_ / 4), chunk, entry);
  } catch (const Error& failure) {
    log::warning("the events up to {} are left out of the archive in etcd: {}", last,
                 failure.what());
    next_ = last + 1;
    return false;
  }
  if (entry.size() == 0) return store_.oldest() > next_;  // the journal was trimmed meanwhile
  const std::string value = entry.take_segments().front();
  chunk.bytes = value.size();
  leader_lease_.run(client_, {.then = {Put{chunk_key(prefix_, chunk), value}}});
  chunks_.push_back(chunk);
  next_ = chunk.last + 1;
  written_bytes_ += chunk.bytes;
  trim();
  return true;
}

// What lies before a gap is of no use. A wrong wall clock deletes nothing that the journal has.
void ArchiveWriter::trim() {
  const auto now_s = static_cast<uint64_t>(std::time(nullptr));
  const Seq oldest = store_.oldest();
  auto kept = chunks_.end();
  for (uint64_t bytes = 0; kept != chunks_.begin(); --kept) {
    const ArchiveChunk& chunk = *std::prev(kept);
    bytes += chunk.bytes;
    const bool is_beyond_room =
        bytes > max_bytes_ || chunks_.back().last - chunk.first >= max_archive_events;
    const bool is_before_gap = kept != chunks_.end() && chunk.last + 1 != kept->first;
    const bool is_too_old = chunk.last < oldest && chunk.wall_s + store_.journal_age() < now_s;
    if (is_beyond_room || is_before_gap || is_too_old) break;
  }
  if (kept == chunks_.begin()) return;
  const KeyRange dropped{prefix_, chunk_key(prefix_, *std::prev(kept)) + '\0'};
  leader_lease_.run(client_, {.then = {Erase{dropped}}});
  chunks_.erase(chunks_.begin(), kept);
}

// The newest chunk is fetched first, since the active node deletes from the other end.
void read_archive(EtcdClient& client, const KeySchema& keys, const Checkpoint& checkpoint,
                  const Store::EventVisitor& visit) {
  const std::string prefix = archive_prefix(keys, checkpoint.founding);
  const std::deque<ArchiveChunk> chunks = chunks_in(client.run(list_chunks(prefix)), prefix);
  const Seq last = checkpoint.replay_from.event;
  std::deque<std::pair<ArchiveChunk, std::string>> run;
  Seq wanted = last;
  for (auto chunk = chunks.rbegin(); chunk != chunks.rend(); ++chunk) {
    if (chunk->first > wanted) continue;
    if (run.empty() ? chunk->last < wanted : chunk->last != wanted) break;
    auto records = client.get({chunk_key(prefix, *chunk)}).records;
    if (records.empty()) break;
    try {
      unpack_events(*chunk, records[0].value, [](Seq, Stamp, Change) { return true; });
    } catch (const BadLogEntry& failure) {
      log::warning("etcd: cannot read {}: {}; this node does without the events up to {}",
                   records[0].key, failure.what(), wanted);
      break;
    }
    run.emplace_front(*chunk, std::move(records[0].value));
    wanted = chunk->first - 1;
  }
  for (; !run.empty(); run.pop_front()) {
    unpack_events(run.front().first, run.front().second, [&](Seq seq, Stamp stamp, Change change) {
      return seq > last || visit(seq, stamp, change);
    });
  }
}

}  // namespace leasehold::cluster
