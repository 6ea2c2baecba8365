#include "lease-db/store/rows.h"

#include "base/prefetch.h"
#include "lease-db/store/checksum.h"

namespace leasehold::db {
namespace {

constexpr size_t row_bytes_per_read = 64 << 10;

using Key = std::array<uint8_t, 16>;

Key key_of(Address address) {
  Key key{};
  address.write_v6(key.data());
  return key;
}

Row row_of(Entry entry) {
  const Bytes value = verified(entry, "a lease");
  if (value.size() > sizeof(Seq)) {
    const auto change = Change::checked(value.subspan(sizeof(Seq)));
    if (change && equal(key_of(change->head().address), entry.key))
      return {load<Seq>(value.data()), *change};
  }
  throw Corruption("a lease is malformed");
}

// LMDB fills a page from its end, and puts a rewritten row wherever there is room, so the processor
// cannot foresee a scan. This fetches each page whole as the scan comes to it.
class PagePrefetcher {
 public:
  void approach(Entry entry) {
    const uint8_t* const at = entry.key.data();
    const uint8_t* const page = at - reinterpret_cast<uintptr_t>(at) % page_bytes;
    if (std::exchange(page_, page) != page) prefetch_lines(page, page_bytes);
  }

 private:
  static constexpr size_t page_bytes = 4096;

  const uint8_t* page_ = nullptr;
};

}  // namespace

std::optional<Row> Rows::find(const Transaction& transaction, Address address) const {
  const Key key = key_of(address);
  const auto value = transaction.get(schema_.rows, key);
  if (!value) return std::nullopt;
  return row_of({key, *value});
}

bool Rows::scan(Range range, const Store::RowVisitor& visit) const {
  RowCopies copies;
  for (std::optional from = range.first; from; copies.clear()) {
    from = copy_some({*from, range.last}, copies);
    schema_.resident.note_read(copies.bytes());
    for (const Row row : copies) {
      if (!visit(row.seq, row.change)) return false;
    }
  }
  return true;
}

std::optional<Address> Rows::copy_some(Range range, RowCopies& copies) const {
  const Transaction transaction = schema_.read();
  Cursor cursor(transaction, schema_.rows);
  PagePrefetcher pages;
  for (auto entry = cursor.seek(key_of(range.first)); entry; entry = cursor.next()) {
    if (!copies.empty()) pages.approach(*entry);
    const Row row = row_of(*entry);
    if (row.address() > range.last) break;
    if (copies.bytes() >= row_bytes_per_read) return row.address();
    copies.add(row);
  }
  return std::nullopt;
}

void Rows::verify() const {
  const Transaction transaction = schema_.read();
  Cursor cursor(transaction, schema_.rows);
  PagePrefetcher pages;
  for (auto entry = cursor.seek({}); entry; entry = cursor.next()) {
    pages.approach(*entry);
    row_of(*entry);
  }
}

void Rows::Writer::put(Row row) {
  put_checksummed(cursor_, key_of(row.change.head().address), object_bytes(row.seq),
                  row.change.bytes());
}

}  // namespace leasehold::db
