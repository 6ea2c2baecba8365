#include "lease-db/store/replacement.h"

#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

void fill_tables(const Schema& schema, const Rows& rows, Transaction& transaction,
                 const std::function<void(const Store::Filling&)>& fill) {
  Rows::Writer writer(rows, transaction);
  Cursor documents(transaction, schema.documents);
  fill({[&](Seq seq, Change row) {
          writer.put({seq, row});
          return true;
        },
        [&](std::string_view key, std::string_view value) {
          put_checksummed(documents, bytes_of(key), bytes_of(value));
        }});
}

}  // namespace

void replace(const Schema& schema, const Rows& rows, const Store::Origin& origin,
             const LogState& log, const std::function<void(const Store::Filling&)>& fill) {
  Transaction transaction(schema.environment, Access::write);
  for (const DbTable table : {schema.journal, schema.rows, schema.documents})
    transaction.clear(table);
  fill_tables(schema, rows, transaction, fill);
  schema.put_stream(transaction, origin.stream);
  schema.put_progress(transaction, {.head = origin.head,
                                    .compacted = origin.head,
                                    .pass_last = origin.head,
                                    .wall_ms = origin.stamp.wall_ms,
                                    .lease_time = origin.stamp.lease_time});
  schema.put_log_state(transaction, log);
  transaction.commit();
}

}  // namespace leasehold::db
