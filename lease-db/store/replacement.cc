#include "lease-db/store/replacement.h"

#include "lease-db/store/sealed.h"
#include "lease-db/store/space.h"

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
          put_sealed(documents, bytes_of(key), bytes_of(value));
        }});
}

}  // namespace

bool replace(const Schema& schema, const Rows& rows, const Store::Origin& origin,
             const std::function<void(const Store::Filling&)>& fill) {
  try {
    Transaction transaction(schema.environment, Access::write);
    for (const Table table : {schema.journal, schema.rows, schema.documents})
      transaction.clear(table);
    fill_tables(schema, rows, transaction, fill);
    schema.put_stream(transaction, origin.stream);
    schema.put_progress(transaction, {.head = origin.head,
                                      .folded = origin.head,
                                      .sweep_last = origin.head,
                                      .wall_ms = origin.stamp.wall_ms,
                                      .lease_time = origin.stamp.lease_time});
    transaction.commit();
    return true;
  } catch (const Failure& failure) {
    if (!is_disk_full(schema, failure)) throw;
    return false;
  }
}

}  // namespace leasehold::db
