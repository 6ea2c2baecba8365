#pragma once

#include <utility>

#include "lease-db/store/schema.h"

namespace leasehold::db {

// An address's last change, and that change's number.
struct Row {
  Seq seq;
  Change change;

  Address address() const { return change.head().address; }

  // The number, then the change.
  static Row decoded(const uint8_t* in) { return {load<Seq>(in), Change(in + sizeof(Seq))}; }
  size_t encoded_size() const { return sizeof seq + change.bytes().size(); }
  void encode(uint8_t* out) const {
    store(out, seq);
    std::memcpy(out + sizeof seq, change.bytes().data(), change.bytes().size());
  }
};

// Rows that outlive the transaction or the lock under which they were read.
class RowCopies {
 public:
  struct Iterator {
    const uint8_t* at;

    Row operator*() const { return Row::decoded(at); }
    void operator++() { at += (**this).encoded_size(); }
    bool operator==(const Iterator&) const = default;
  };

  void add(Row row) {
    const size_t end = size_ + row.encoded_size();
    if (end > room_.size()) room_.resize(2 * end);
    row.encode(&room_[std::exchange(size_, end)]);
  }
  void clear() { size_ = 0; }

  bool empty() const { return size_ == 0; }
  size_t bytes() const { return size_; }
  Iterator begin() const { return {room_.data()}; }
  Iterator end() const { return {room_.data() + size_}; }

 private:
  Buffer room_;
  size_t size_ = 0;
};

// The table of rows, as far as the journal has been compacted into it.
class Rows {
 public:
  explicit Rows(const Schema& schema) : schema_(schema) {}

  std::optional<Row> find(const Transaction& transaction, Address address) const;
  // Visits copies, outside any transaction. False if the visitor stopped it.
  bool scan(Range range, const Store::RowVisitor& visit) const;
  // Throws Corruption unless every row is sound.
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
  std::optional<Address> copy_some(Range range, RowCopies& copies) const;

  const Schema& schema_;
};

}  // namespace leasehold::db
