#pragma once

#include <functional>
#include <memory>

#include "lease-db/change.h"

namespace leasehold {

// When a batch was committed, on both clocks.
struct Stamp {
  int64_t wall_ms = 0;
  Seconds lease_time = 0;
};

struct StoreOptions {
  // The journal drops compacted batches that are beyond either bound.
  uint64_t journal_bytes = uint64_t{1} << 30;
  Seconds journal_age = 7 * 24 * 3600;
  // Changes that are committed and not yet compacted. A start after a crash replays at most this
  // many.
  size_t max_backlog = 8'000'000;
  // The most that rows and documents may take. It costs address space only.
  uint64_t row_bytes = uint64_t{64} << 30;
  // The most that the log grows to under load.
  uint64_t log_bytes = 64 << 20;
};

struct StoreSummary;  // in verify.h

// The durable state, in LMDB: a journal of numbered changes, the row of each address that they
// compact into, and named documents for all else (configuration, hosts, cursors). A commit is one
// write to a log in front of LMDB, and upkeep() does the rest.
//
// One thread stages and commits, and another may do the upkeep. Any thread reads, sees just what is
// committed, and holds no transaction for long. Every failure but a full disk throws Error.
class Store {
 public:
  static constexpr uint32_t format_version = 2;

  // Creates the store if `directory` never had one. Refuses one that is in use, damaged or newer.
  explicit Store(const std::string& directory, StoreOptions options = {});
  // Writes nothing: without close(), the next opening recovers as after a crash.
  ~Store();

  // Writing. What is staged stays staged until a commit succeeds.
  void stage(Change change) { stage_all(change.bytes()); }
  void stage_all(Bytes changes);                                           // whole ones, end to end
  void stage_document(std::string key, std::optional<std::string> value);  // nullopt erases
  size_t staged_bytes() const;
  // Syncs what is staged. If the upkeep is too far behind, it first does that too. False if the
  // disk is full.
  [[nodiscard]] bool commit(Stamp now);
  // Leaves all that is committed in data.mdb, which then needs no log. False if the disk is full.
  [[nodiscard]] bool close();

  // One transaction that takes the log's commits, with a slice of compaction and trimming. False if
  // the disk is full.
  [[nodiscard]] bool upkeep(Stamp now);
  bool needs_upkeep(Stamp now) const;
  // Until then no batch is dropped for its age. Any thread may call this.
  void keep_events_until(Seconds time);
  Seconds journal_age() const;
  // Whether the upkeep should not wait for its next look at the clock. This never waits for it.
  bool is_log_filling() const;

  // The staged changes as the journal will have them. Valid until the next call that writes.
  struct StagedChanges {
    Bytes bytes;
    size_t count = 0;
  };
  StagedChanges staged_changes();
  void discard_staged();

  // Makes this a copy of another store, in one commit. If `fill` throws, or the disk is full and
  // the result false, only what was staged is lost.
  struct Origin {
    std::string stream;
    Seq head = 0;
    Stamp stamp;
  };
  struct Filling {
    std::function<bool(Seq, Change)> put_row;
    std::function<void(std::string_view key, std::string_view value)> put_document;
    // For the journal: no events, or an unbroken run that ends at the origin's head.
    std::function<bool(Seq, Stamp, Change)> put_event;
  };
  [[nodiscard]] bool replace(const Origin& origin, const std::function<void(const Filling&)>& fill);

  // Reading. A visitor's Change is valid during the call, and it returns false to stop.
  using RowVisitor = std::function<bool(Seq, Change)>;
  using EventVisitor = std::function<bool(Seq, Stamp, Change)>;
  using DocumentVisitor = std::function<void(std::string_view key, std::string_view value)>;

  // In address order, with the uncompacted changes merged in.
  void scan_rows(Range range, const RowVisitor& visit) const;
  // The same for several ranges, which are sorted and disjoint.
  void scan_rows(std::span<const Range> ranges, const RowVisitor& visit) const;
  // In order, from after + 1. False if that event has been trimmed.
  [[nodiscard]] bool scan_events(Seq after, const EventVisitor& visit) const;
  void scan_documents(std::string_view key_prefix, const DocumentVisitor& visit) const;
  std::optional<std::string> document(std::string_view key) const;

  Seq head() const;    // the last event; 0 before the first
  Seq oldest() const;  // the first event retained; head() + 1 if there is none
  Stamp last_stamp() const;
  size_t backlog() const;
  // Names this numbering of events: random, made with the store, and again at a restore.
  std::string stream() const;
  bool was_restored() const;  // by this very opening
  // Whether data.mdb, or data.wal, is no longer the file that is being written.
  bool is_file_gone() const;
  bool is_log_gone() const;

  // Sends the store, as of one commit and less the documents under "secret/", for a BackupWriter.
  // The sender may take its time, and returns false to stop. A failure is not thrown, but sent.
  using DumpSender = std::function<bool(Bytes)>;
  void dump(const DumpSender& send) const;
  // Checks every page, checksum, row and event. Throws Error at the first damage.
  StoreSummary verify() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace leasehold
