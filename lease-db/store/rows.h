#pragma once

#include "lease-db/store/schema.h"

namespace leasehold::db {

// An address's last change, and that change's number.
struct Row {
  Seq seq;
  Change change;
};

// The table of rows, as far as the journal has been folded into it.
class Rows {
 public:
  explicit Rows(const Schema& schema) : schema_(schema) {}

  std::optional<Row> find(const Transaction& transaction, Address address) const;
  // Visits copies, outside any transaction. False if the visitor stopped it.
  bool scan(Range range, const Store::RowVisitor& visit) const;
  // Throws Damage unless every row is sound.
  void verify() const;

  // Fastest in address order.
  class Writer {
   public:
    Writer(const Rows& rows, Transaction& transaction) : cursor_(transaction, rows.schema_.rows) {}
    void put(Row row);

   private:
    Cursor cursor_;
  };

 private:
  // Returns the address to go on from, if there are more.
  std::optional<Address> copy_some(Range range, Buffer& copies) const;

  const Schema& schema_;
};

}  // namespace leasehold::db
