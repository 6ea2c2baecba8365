#include "control/cluster/checkpointer.h"

#include "control/cluster/parcel.h"
#include "control/log/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// A node that joins makes a commit for each entry of two such stretches.
constexpr uint64_t max_entries_between = 10'000;
constexpr size_t parcel_bytes = 1 << 20;
// etcd serves nobody while it deletes.
constexpr uint64_t deletions_at_once = 1000;
// The nodes' cards make revisions even when nothing else happens.
constexpr auto tidying_interval = 5min;

}  // namespace

Checkpointer::Checkpointer(Mandate& mandate, const etcd::Access& access, const Store& store,
                           uint64_t log_bytes)
    : mandate_(mandate),
      client_(access, 2s),
      store_(store),
      log_bytes_(log_bytes),
      next_tidying_(std::chrono::steady_clock::now() + 10s) {}

void Checkpointer::found() {
  const Position position = Position::of(store_).value();
  latest_ = write_parts(position);
  latest_.replay_from = position.mark;
  const std::string checkpoint = latest_.text();
  const std::string head = position.mark.text();
  // A try that timed out may land at any later time, so no write here may undo a later one.
  mandate_.run(client_, {.when = {etcd::CreatedAt{layout_.checkpoint(), 0}},
                         .then = {etcd::Put{layout_.checkpoint(), checkpoint},
                                  etcd::Put{layout_.head(), head}}});
}

void Checkpointer::step() {
  const Position position = Position::of(store_).value();
  if (is_due(position.mark)) {
    Checkpoint next = write_parts(position);
    next.replay_from = latest_.taken;
    const std::string text = next.text();
    mandate_.run(client_, {.when = {etcd::UnchangedSince{{layout_.checkpoint()}, next.name}},
                           .then = {etcd::Put{layout_.checkpoint(), text}}});
    latest_ = std::move(next);
  } else if (std::chrono::steady_clock::now() < next_tidying_) {
    return;
  }
  delete_overtaken();
  compact();
  next_tidying_ = std::chrono::steady_clock::now() + tidying_interval;
}

bool Checkpointer::is_due(Mark now) const {
  return now.bytes - latest_.taken.bytes >= log_bytes_ / 2 ||
         now.index - latest_.taken.index >= max_entries_between;
}

// The store goes on changing, but only by what the log has after `position`.
Checkpoint Checkpointer::write_parts(const Position& position) {
  Checkpoint checkpoint{.founding = position.founding,
                        .stream = store_.stream(),
                        .name = mandate_.run(client_, {}).revision,
                        .taken = position.mark,
                        .stamp = store_.last_stamp()};
  ParcelWriter parcel;
  const auto send_beyond = [&](size_t bytes) {
    if (parcel.size() <= bytes) return true;
    for (const std::string& segment : parcel.take_segments()) {
      const std::string key = layout_.part(checkpoint.name, checkpoint.parts++);
      mandate_.run(client_, {.then = {etcd::Put{key, segment}}});
    }
    return true;
  };
  store_.scan_documents("", [&](std::string_view key, std::string_view value) {
    if (is_shared(key)) parcel.add_document(key, value);
    send_beyond(parcel_bytes);
  });
  store_.scan_rows(Range::everything(), [&](Seq seq, Change row) {
    parcel.add_changes(seq, row.bytes());
    return send_beyond(parcel_bytes);
  });
  send_beyond(0);
  return checkpoint;
}

void Checkpointer::delete_overtaken() {
  const etcd::Keys all = etcd::Keys::under(layout_.all_parts());
  const etcd::Keys kept = etcd::Keys::under(layout_.parts(latest_.name));
  const etcd::Revision now = mandate_.run(client_, {}).revision;
  mandate_.run(client_,
               {.when = {etcd::UnchangedSince{all, now}},
                .then = {etcd::Erase{{all.first, kept.first}}, etcd::Erase{{kept.end, all.end}}}});

  const uint64_t end = latest_.replay_from.index + 1;
  const etcd::Keys overtaken{layout_.segment(0), layout_.segment(end)};
  const auto oldest = mandate_.run(client_, {.then = {etcd::Get{overtaken, 1}}}).records;
  if (oldest.empty()) return;
  for (uint64_t next = std::stoull(oldest[0].key.substr(oldest[0].key.rfind('/') + 1));
       next < end;) {
    next = std::min(next + deletions_at_once, end);
    mandate_.run(client_, {.then = {etcd::Erase{{overtaken.first, layout_.segment(next)}}}});
  }
}

// What was deleted or overwritten takes room until then.
void Checkpointer::compact() {
  try {
    client_.compact(mandate_.run(client_, {}).revision);
  } catch (const etcd::Failure& failure) {
    log::warning("etcd did not compact its history, which therefore grows: {}", failure.what());
  }
}

}  // namespace leasehold::cluster
