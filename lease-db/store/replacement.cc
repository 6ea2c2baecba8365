#include "lease-db/store/replacement.h"

#include "base/error.h"
#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

// Makes one batch of each run of events that have the same stamp.
class JournalFiller {
 public:
  JournalFiller(const Journal& journal, Transaction& transaction)
      : journal_(journal), transaction_(transaction) {}

  bool put(Seq seq, Stamp stamp, Change change) {
    if (last_ != 0 && seq != last_ + 1) throw Error("the events for the journal have a gap");
    if (stamp.wall_ms != stamp_.wall_ms || stamp.lease_time != stamp_.lease_time) end_batch();
    changes_.insert(changes_.end(), change.bytes().begin(), change.bytes().end());
    ++count_;
    last_ = seq;
    stamp_ = stamp;
    return true;
  }

  // Returns the journal's size.
  uint64_t finish(Seq head) {
    if (last_ != 0 && last_ != head) throw Error("the events for the journal miss its head");
    end_batch();
    return progress_.journal_bytes;
  }

 private:
  void end_batch() {
    if (count_ == 0) return;
    journal_.append(transaction_, progress_,
                    Batch::encode(last_ + 1 - count_, count_, stamp_, changes_));
    changes_.clear();
    count_ = 0;
  }

  const Journal& journal_;
  Transaction& transaction_;
  Progress progress_;
  Buffer changes_;
  size_t count_ = 0;
  Seq last_ = 0;
  Stamp stamp_;
};

void fill_tables(const Schema& schema, const Rows& rows, JournalFiller& events,
                 Transaction& transaction, const std::function<void(const Store::Filling&)>& fill) {
  Rows::Writer writer(rows, transaction);
  Cursor documents(transaction, schema.documents);
  fill({[&](Seq seq, Change row) {
          writer.put({seq, row});
          return true;
        },
        [&](std::string_view key, std::string_view value) {
          put_checksummed(documents, bytes_of(key), bytes_of(value));
        },
        std::bind_front(&JournalFiller::put, &events)});
}

}  // namespace

void replace(const Schema& schema, const Rows& rows, const Journal& journal,
             const Store::Origin& origin, const LogState& log,
             const std::function<void(const Store::Filling&)>& fill) {
  Transaction transaction(schema.environment, Access::write);
  for (const DbTable table : {schema.journal, schema.rows, schema.documents})
    transaction.clear(table);
  JournalFiller events(journal, transaction);
  fill_tables(schema, rows, events, transaction, fill);
  const uint64_t journal_bytes = events.finish(origin.head);
  schema.put_stream(transaction, origin.stream);
  schema.put_progress(transaction, {.head = origin.head,
                                    .compacted = origin.head,
                                    .pass_last = origin.head,
                                    .journal_bytes = journal_bytes,
                                    .wall_ms = origin.stamp.wall_ms,
                                    .lease_time = origin.stamp.lease_time});
  schema.put_log_state(transaction, log);
  transaction.commit();
}

}  // namespace leasehold::db
