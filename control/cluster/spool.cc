#include "control/cluster/spool.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "control/cluster/log_entry.h"

namespace leasehold::cluster {
namespace {

constexpr std::string_view spool_prefix = "node/spool/";
// So that an entry is one segment, however badly it compresses.
constexpr size_t spooled_entry_bytes = max_segment_bytes / 2;

std::string spool_key(uint64_t number) { return fmt::format("{}{:020}", spool_prefix, number); }

// In a spool, the number of a change is that of the cluster's last event at its node.
void for_each_spooled(std::string_view segment, size_t node,
                      const std::function<void(server::SpooledChange)>& visit) {
  Seconds time = 0;
  LogEntryReader().take(
      segment, {[&](Stamp stamp) { time = stamp.lease_time; },
                [&](Seq known, Change change) {
                  visit({node, time, known, {change.bytes().begin(), change.bytes().end()}});
                  return true;
                },
                [](std::string_view, std::optional<std::string_view>) {}});
}

}  // namespace

SpoolWriter::SpoolWriter(const Store& store) {
  store.scan_documents(spool_prefix, [&](std::string_view key, std::string_view) {
    first_ = end_ = parse_decimal<uint64_t>(key.substr(spool_prefix.size())).value() + 1;
  });
}

void SpoolWriter::stage_erasure(Store& store, uint64_t before) {
  for (; first_ < before; ++first_) store.stage_document(spool_key(first_), std::nullopt);
}

void SpoolWriter::stage(Store& store, Stamp now, Bytes changes) {
  stage(store, now, store.head(), changes);
}

void SpoolWriter::stage(Store& store, Stamp now, Seq known, Bytes changes) {
  LogEntryWriter entry;
  const auto stage_beyond = [&](size_t bytes) {
    if (entry.size() <= bytes) return;
    store.stage_document(spool_key(end_++), entry.take_segments().front());
  };
  for_each_change(changes, [&](Change change) {
    if (!server::is_spooled(change.head())) return;
    if (entry.size() == 0) entry.add_stamp(now);
    entry.add_changes(known, change.bytes());
    stage_beyond(spooled_entry_bytes);
  });
  stage_beyond(0);
}

void SpoolWriter::stage_events(Store& store, Seq shared) {
  std::vector<std::pair<Stamp, Buffer>> commits;
  (void)store.scan_events(
      std::max(shared, store.oldest() - 1), [&](Seq, Stamp stamp, Change change) {
        if (commits.empty() || commits.back().first.lease_time != stamp.lease_time)
          commits.emplace_back(stamp, Buffer());
        std::ranges::copy(change.bytes(), std::back_inserter(commits.back().second));
        return true;
      });
  for (const auto& [stamp, changes] : commits) stage(store, stamp, shared, changes);
}

bool has_only_leases_after(const Store& store, Seq shared) {
  bool has_version = false;
  const bool is_whole = store.scan_events(shared, [&](Seq, Stamp, Change change) {
    has_version = change.type() == Event::applied;
    return !has_version;
  });
  return is_whole && !has_version;
}

// The keys sort by time, so that the active node takes the nodes' changes in about their order.
void deliver_spool(const Store& store, EtcdClient& client, const KeySchema& keys,
                   std::string_view sender) {
  LogEntryWriter entry;
  std::string key;
  const auto send_beyond = [&](size_t bytes) {
    if (entry.size() > bytes) client.run({.then = {Put{key, entry.take_segments().front()}}});
  };
  uint64_t number = 0;
  store.scan_documents(spool_prefix, [&](std::string_view, std::string_view segment) {
    for_each_spooled(segment, 0, [&](const server::SpooledChange& change) {
      if (entry.size() == 0)
        key = fmt::format("{}{:010}/{:010}/{}", keys.inbox(), change.time, number++, sender);
      entry.add_stamp({0, change.time});
      entry.add_changes(change.known, change.bytes);
      send_beyond(spooled_entry_bytes);
    });
  });
  send_beyond(0);
}

std::vector<server::SpooledChange> spooled_changes(const Store& store) {
  std::vector<server::SpooledChange> changes;
  store.scan_documents(spool_prefix, [&](std::string_view, std::string_view segment) {
    for_each_spooled(segment, 0,
                     [&](server::SpooledChange change) { changes.push_back(std::move(change)); });
  });
  return changes;
}

server::WriteBatch erasure_of_spool(const Store& store) {
  server::WriteBatch batch;
  store.scan_documents(
      spool_prefix, [&](std::string_view key, std::string_view) { batch.erase(std::string(key)); });
  return batch;
}

std::vector<server::SpooledChange> spooled_changes(std::span<const KeyValue> inbox) {
  std::vector<server::SpooledChange> changes;
  std::map<std::string, size_t> senders;
  for (const KeyValue& record : inbox) {
    const size_t node =
        senders.try_emplace(record.key.substr(record.key.rfind('/')), senders.size()).first->second;
    try {
      for_each_spooled(record.value, node,
                       [&](server::SpooledChange change) { changes.push_back(std::move(change)); });
    } catch (const BadLogEntry& failure) {
      throw Error(fmt::format("etcd: cannot read {}: {}", record.key, failure.what()));
    }
  }
  return changes;
}

}  // namespace leasehold::cluster
