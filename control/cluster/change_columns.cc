#include "control/cluster/change_columns.h"

#include <algorithm>
#include <utility>

namespace leasehold::cluster {
namespace {

using Size = decltype(ChangeHead::size);
using Count = uint32_t;

// Calls visit(offset in the changes, offset in the columns) for each byte. Changes of one size form
// a table of their own, so that one column has the same field of each.
template <class Visitor>
void for_each_byte(std::span<const Size> sizes, Visitor visit) {
  struct Table {
    size_t rows = 0;
    size_t next = 0;  // where its next row begins
  };
  std::vector<Table> tables(sizes.empty() ? 0 : size_t{std::ranges::max(sizes)} + 1);
  for (const Size size : sizes) ++tables[size].rows;
  size_t end = 0;
  for (size_t size = 0; size < tables.size(); ++size)
    tables[size].next = std::exchange(end, end + size * tables[size].rows);
  size_t offset = 0;
  for (const Size size : sizes) {
    const auto [rows, first] = tables[size];
    ++tables[size].next;
    for (size_t column = 0; column < size; ++column) visit(offset++, first + column * rows);
  }
}

}  // namespace

Buffer in_columns(Bytes changes) {
  std::vector<Size> sizes;
  for_each_change(changes, [&](Change change) { sizes.push_back(change.head().size); });
  const size_t head_bytes = sizeof(Count) + sizes.size() * sizeof(Size);
  Buffer columns(head_bytes + changes.size());
  store(columns.data(), static_cast<Count>(sizes.size()));
  std::ranges::copy(std::as_bytes(std::span(sizes)),
                    reinterpret_cast<std::byte*>(columns.data() + sizeof(Count)));
  for_each_byte(sizes, [in = changes.data(), out = columns.data() + head_bytes](
                           size_t from, size_t to) { out[to] = in[from]; });
  return columns;
}

std::optional<Buffer> from_columns(Bytes columns) {
  if (columns.size() < sizeof(Count)) return std::nullopt;
  const size_t count = load<Count>(columns.data());
  const size_t head_bytes = sizeof(Count) + count * sizeof(Size);
  if (columns.size() < head_bytes) return std::nullopt;
  std::vector<Size> sizes(count);
  size_t total = 0;
  for (size_t at = 0; at < count; ++at)
    total += sizes[at] = load<Size>(&columns[sizeof(Count) + at * sizeof(Size)]);
  if (total != columns.size() - head_bytes) return std::nullopt;
  Buffer changes(total);
  for_each_byte(sizes, [in = columns.data() + head_bytes, out = changes.data()](
                           size_t to, size_t from) { out[to] = in[from]; });
  return changes;
}

}  // namespace leasehold::cluster
