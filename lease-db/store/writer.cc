#include "lease-db/store/writer.h"

#include <random>

#include "lease-db/store/replacement.h"
#include "lease-db/store/space.h"

namespace leasehold::db {
namespace {

constexpr size_t min_trim_bytes = 4 << 20;
// Enough to be worth LMDB's two syncs, and too little to keep the disk from the log for long.
constexpr uint64_t checkpoint_bytes = 512 << 10;
constexpr uint64_t first_log_bytes = 256 << 10;
constexpr uint64_t max_log_growth_bytes = 2 << 20;

uint64_t random_salt() {
  std::random_device random;
  return uint64_t{random()} << 32 | random() | 1;
}

}  // namespace

StoreWriter::StoreWriter(Contents& contents, const StoreOptions& options)
    : contents_(contents),
      max_log_bytes_(std::max<uint64_t>(options.log_bytes / LogFile::block_bytes, 1) *
                     LogFile::block_bytes),
      compacted_(schema_.progress().compacted),
      progress_(schema_.progress()),
      log_(schema_.log_state(schema_.read())),
      compaction_(contents, options) {}

void StoreWriter::begin_log() {
  const std::scoped_lock lock(mutex_);
  if (log_.is_in_use()) {
    contents_.log.sync();
    if (!checkpoint({.now = progress_.lease_time, .log = LogState()})) return;
  }
  try_to_begin_log();
}

// LMDB has every commit and expects no log, so a crash anywhere in here loses nothing.
void StoreWriter::try_to_begin_log() {
  LogState next{.salt = random_salt()};
  const bool is_labelled = unless_disk_full([&] {
    const uint64_t size = contents_.log.size();
    next.bytes = std::min(std::max(size, first_log_bytes), max_log_bytes_);
    if (size < next.bytes) contents_.log.write_zeros(size, next.bytes);
    contents_.log.write_label(next.salt);
  });
  if (!is_labelled || !checkpoint({.now = progress_.lease_time, .log = next})) return;
  space_.restart(next.bytes);
  salt_ = next.salt;
}

bool StoreWriter::commit(std::shared_ptr<const Commit> commit) {
  if (!make_way(*commit)) return false;
  if (!append_to_log(*commit)) return bypass_log(std::move(commit));
  contents_.queue.push(std::move(commit));
  return true;
}

// Compacts, if the commit would take the backlog beyond its limit.
bool StoreWriter::make_way(const Commit& commit) {
  const size_t count = commit.batch.empty() ? 0 : Batch::peek(commit.batch).count;
  const auto is_in_the_way = [&] {
    return backlog() != 0 && backlog() + count > compaction_.limit();
  };
  while (is_in_the_way()) {
    const std::scoped_lock lock(mutex_);
    if (is_in_the_way() &&
        !checkpoint({.now = commit.stamp.lease_time, .compaction = Compaction::Pace::at_once}))
      return false;
  }
  return true;
}

// What LMDB has no room for is not logged either, so a full disk shows at once.
bool StoreWriter::append_to_log(const Commit& commit) {
  if (salt_ == 0 || is_disk_full_) return false;
  demand_.note(LogFile::room_for(commit));
  const auto offset = space_.take(commit.number, LogFile::room_for(commit));
  if (!offset) return false;
  if (unless_disk_full([&] { contents_.log.write_record(*offset, salt_, commit); })) return true;
  // The record may be there all the same, and no other may get its number under this salt.
  salt_ = 0;
  return false;
}

bool StoreWriter::bypass_log(std::shared_ptr<const Commit> commit) {
  const std::scoped_lock lock(mutex_);
  const Seconds now = commit->stamp.lease_time;
  const LogState log = salt_ != 0 ? fit_log_to_load(commit->stamp, true) : LogState();
  if (!checkpoint({.now = now, .bypass = std::move(commit), .log = log})) return false;
  if (salt_ == 0) try_to_begin_log();
  return true;
}

bool StoreWriter::replace(const Store::Origin& origin,
                          const std::function<void(const Store::Filling&)>& fill) {
  const std::scoped_lock lock(mutex_);
  LogState log = salt_ != 0 ? log_ : LogState();
  log.checkpoint = contents_.queue.tip().commit;
  if (!unless_disk_full(
          [&] { db::replace(schema_, contents_.rows, contents_.journal, origin, log, fill); }))
    return false;
  log_ = log;
  progress_ = schema_.progress();
  compacted_ = progress_.compacted;
  contents_.queue.restart(log.checkpoint, progress_);
  contents_.backlog.replay(contents_.journal, progress_, log.checkpoint);
  compaction_.committed(progress_, {});
  space_.free_through(log.checkpoint);
  return true;
}

// The log goes first, since a stop may be cut short. Compaction only spares the next start its
// replay.
bool StoreWriter::close() {
  const std::scoped_lock lock(mutex_);
  const Seconds now = contents_.queue.tip().stamp.lease_time;
  salt_ = 0;
  if (!checkpoint({.now = now, .log = LogState()})) return false;
  while (progress_.backlog() != 0 &&
         checkpoint({.now = now, .compaction = Compaction::Pace::at_once})) {
  }
  return true;
}

bool StoreWriter::is_log_filling() const {
  return space_.is_filling() || contents_.queue.depth().bytes >= checkpoint_bytes;
}

bool StoreWriter::needs_upkeep(Seconds now) const {
  const std::optional<Seconds> since = contents_.queue.depth().since;
  if (is_log_filling() || (since && now != *since)) return true;
  const std::scoped_lock lock(mutex_);
  return compaction_.is_due(progress_, now) ||
         contents_.journal.needs_trim(schema_.read(), progress_, now);
}

bool StoreWriter::upkeep(Stamp now) {
  const std::scoped_lock lock(mutex_);
  const LogState log = fit_log_to_load(now, space_.is_filling());
  return checkpoint({.now = now.lease_time, .compaction = Compaction::Pace::even, .log = log});
}

size_t StoreWriter::backlog() const {
  const Seq compacted = compacted_;
  return std::max(contents_.queue.tip().head, compacted) - compacted;
}

// A small server keeps a small file. The ring takes in what the file has grown by only the next
// time, since recovery reads no further than the database says.
LogState StoreWriter::fit_log_to_load(Stamp now, bool may_grow) {
  const uint64_t wanted = std::max(demand_.wanted_bytes(now.wall_ms), first_log_bytes);
  space_.resize(std::min(wanted, log_.bytes));
  LogState log = log_;
  const uint64_t next = std::min({2 * log.bytes, log.bytes + max_log_growth_bytes, max_log_bytes_});
  if (may_grow && log.bytes < std::min(wanted, next) && has_ample_room(schema_, next) &&
      unless_disk_full([&] { contents_.log.write_zeros(log.bytes, next); })) {
    log.bytes = next;
  }
  return log;
}

bool StoreWriter::checkpoint(const Plan& plan) {
  const uint64_t bytes =
      contents_.queue.depth().bytes + (plan.bypass ? plan.bypass->encoded_size() : 0);
  // Each change is written twice: to the journal, and as a row in a page that is part empty.
  const bool is_written = make_room(schema_, 3 * bytes) && unless_disk_full([&] { write(plan); });
  is_disk_full_ = !is_written;
  // Trimming may free the pages that the next attempt needs.
  if (!is_written) unless_disk_full([&] { write_trim(plan.now); });
  return is_written;
}

void StoreWriter::write(const Plan& plan) {
  Progress progress = progress_;
  LogState log = plan.log.value_or(log_);
  log.checkpoint = log_.checkpoint;
  Transaction transaction(schema_.environment, Access::write);
  const auto take = [&](const Commit& commit) {
    if (!commit.batch.empty()) contents_.journal.append(transaction, progress, commit.batch);
    commit.documents.apply(schema_, transaction);
    progress.wall_ms = commit.stamp.wall_ms;
    progress.lease_time = commit.stamp.lease_time;
    log.checkpoint = commit.number;
  };
  const auto take_queued = [&] {
    for (const auto& commit : contents_.queue.after_commit(log.checkpoint)) take(*commit);
  };
  take_queued();
  size_t passed = 0;
  if (plan.compaction) {
    passed = compaction_.compact(transaction, progress, plan.now, *plan.compaction);
    take_queued();
  }
  if (plan.bypass) take(*plan.bypass);
  const uint64_t added_bytes = progress.journal_bytes - progress_.journal_bytes;
  contents_.journal.trim(transaction, progress, plan.now, min_trim_bytes + 2 * added_bytes);
  schema_.put_progress(transaction, progress);
  schema_.put_log_state(transaction, log);
  transaction.commit();

  if (plan.bypass) contents_.queue.push(plan.bypass);
  contents_.backlog.catch_up();
  contents_.queue.drop_through(log.checkpoint);
  space_.free_through(log.checkpoint);
  compaction_.committed(progress, passed);
  if (progress.compacted > progress_.compacted) schema_.resident.shed();
  progress_ = progress;
  log_ = log;
  compacted_ = progress.compacted;
}

// Commits even if there is nothing to trim: LMDB reuses a page two commits after it was freed.
void StoreWriter::write_trim(Seconds now) {
  Progress progress = progress_;
  Transaction transaction(schema_.environment, Access::write);
  contents_.journal.trim(transaction, progress, now, min_trim_bytes);
  schema_.put_progress(transaction, progress);
  transaction.commit();
  progress_ = progress;
}

bool StoreWriter::unless_disk_full(const std::function<void()>& write) const {
  try {
    write();
    return true;
  } catch (const Failure& failure) {
    if (!is_disk_full(schema_, failure)) throw;
    return false;
  }
}

}  // namespace leasehold::db
