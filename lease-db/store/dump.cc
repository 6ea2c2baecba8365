#include "lease-db/store/dump.h"

#include "lease-db/store/batch.h"
#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

constexpr size_t dump_bytes_per_read = 256 << 10;
constexpr int max_attempts = 3;

// The rows are copied in slices while they change, so each is of its own moment. The journal that
// follows repairs that: the copy says that compaction had come only as far as it had before the
// first slice, and whoever opens it replays the rest, as after a crash.
class Dump {
 public:
  Dump(const Contents& contents, Secrets secrets, const Store::DumpSender& send)
      : contents_(contents),
        secrets_(secrets),
        send_(send),
        compacted_(schema_.progress().compacted) {}

  // False if batches that the copy needs were trimmed before their turn.
  bool run() {
    append_record(out_, Record::begin, {{}, object_bytes(Store::format_version)});
    send_slices(schema_.rows, [&](Entry row) {
      verified(row, "a lease");
      append_record(out_, Record::row, row);
      return true;
    });
    take_documents_and_progress();
    send_slices(schema_.journal, [&](Entry batch) { return add_batch(batch); });
    if (!is_wanted_) return true;
    if (reached_ != end_.progress.head) return false;
    for (auto commit = logged_.begin(); commit != logged_.end() && is_wanted_; ++commit)
      add_logged(**commit);
    if (!is_wanted_) return true;
    append_record(out_, Record::end, {{}, object_bytes(end_)});
    flush();
    return true;
  }

 private:
  // `take` returns false to stop.
  void send_slices(DbTable table, const std::function<bool(Entry)>& take) {
    for (std::optional<Buffer> from = Buffer(); from && is_wanted_; flush())
      from = take_slice(table, *from, take);
  }

  // Returns the key to go on from, if there are more.
  std::optional<Buffer> take_slice(DbTable table, Bytes from,
                                   const std::function<bool(Entry)>& take) {
    const Transaction transaction = schema_.read();
    Cursor cursor(transaction, table);
    for (auto entry = cursor.seek(from); entry; entry = cursor.next()) {
      if (out_.size() >= dump_bytes_per_read) return Buffer(entry->key.begin(), entry->key.end());
      if (!take(*entry)) break;
    }
    return std::nullopt;
  }

  // Documents have no journal, so they are of one snapshot, which is the moment of the backup.
  void take_documents_and_progress() {
    if (!is_wanted_) return;
    const Contents::Snapshot now = contents_.snapshot(contents_.queue.after_commit(0));
    for (std::optional<std::string> from = ""; from;) {
      DocumentSlice slice = read_documents(schema_, now.transaction, "", *from);
      for (const auto& commit : now.later) commit->documents.apply("", *from, slice);
      for (const auto& [key, value] : slice.documents) {
        if (secrets_ == Secrets::kept || !key.starts_with("secret/"))
          add_document(bytes_of(key), bytes_of(value));
      }
      from = std::move(slice.next);
    }
    logged_ = now.later;
    end_.progress = schema_.progress(now.transaction);
    end_.progress.compacted = end_.progress.pass_last = compacted_;
    end_.progress.pass_next = Address();
  }

  void add_document(Bytes key, Bytes text) {
    Buffer value(checksum_size + text.size());
    std::ranges::copy(text, value.begin() + checksum_size);
    write_checksum(key, value);
    append_record(out_, Record::document, {key, value});
  }

  void add_logged(const Commit& commit) {
    end_.progress.wall_ms = commit.stamp.wall_ms;
    end_.progress.lease_time = commit.stamp.lease_time;
    if (commit.batch.empty()) return;
    end_.progress.head = Batch::peek(commit.batch).last();
    append_record(out_, Record::batch, {Journal::key_of(end_.progress.head), commit.batch});
    if (out_.size() >= dump_bytes_per_read) flush();
  }

  bool add_batch(Entry entry) {
    if (entry.key.size() != sizeof(Seq)) throw Corruption("a key of the journal is malformed");
    const Seq last = load_be64(entry.key.data());
    if (last > end_.progress.head) return false;
    try {
      if (Batch(entry.value).head().first > reached_ + 1) return false;
    } catch (const Corruption&) {
      if (last > compacted_) throw;
      ++end_.damaged_batches;  // old events are no reason to leave the leases without a backup
      return true;
    }
    append_record(out_, Record::batch, entry);
    reached_ = std::max(reached_, last);
    return true;
  }

  void flush() {
    schema_.resident.note_read(out_.size());
    is_wanted_ = send_(out_);
    out_.clear();
  }

  const Contents& contents_;
  const Schema& schema_ = contents_.schema;
  const Secrets secrets_;
  const Store::DumpSender& send_;
  const Seq compacted_;
  Seq reached_ = compacted_;  // every change up to this one is in what has been taken
  Commits logged_;            // those of the backup that the database did not have
  DumpEnd end_;
  Buffer out_;
  bool is_wanted_ = true;
};

}  // namespace

void append_record(Buffer& out, Record kind, Entry entry) {
  const RecordHead head{kind, static_cast<uint16_t>(entry.key.size()),
                        static_cast<uint32_t>(entry.value.size())};
  for (const Bytes part : {object_bytes(head), entry.key, entry.value})
    out.insert(out.end(), part.begin(), part.end());
}

void dump(const Contents& contents, Secrets secrets, const Store::DumpSender& send) {
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    if (Dump(contents, secrets, send).run()) return;
  }
  throw Error(
      "the journal dropped changes before the backup had taken them; take it over a faster link, "
      "or raise journal-size and journal-age");
}

}  // namespace leasehold::db
