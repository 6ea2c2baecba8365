#include "lease-db/store/memtable.h"

#include "base/prefetch.h"

namespace leasehold::db {
namespace {

constexpr size_t cell_alignment = 16;
constexpr size_t max_prefetch_bytes = 256;

}  // namespace

void Memtable::Block::prefetch(unsigned index) const {
  if (!has(index)) return;
  const size_t bytes = std::min<size_t>(cell_bytes_, max_prefetch_bytes);
  prefetch_lines(cell(index), bytes);
  prefetch_line(cell(index) + bytes - 1);
}

void Memtable::Block::prefetch_all() const { prefetch_lines(cells_.get(), size() * cell_bytes_); }

void Memtable::Block::put(unsigned index, Row row) {
  const size_t cells = has(index) ? 0 : size() + 1;
  if (cells > capacity_ || row.encoded_size() > cell_bytes_) enlarge(cells, row.encoded_size());
  if (cells != 0) {
    cell_of_[index] = cells - 1;
    present_ |= uint64_t{1} << index;
  }
  row.encode(cell(index));
}

void Memtable::Block::enlarge(size_t cells, size_t cell_bytes) {
  if (cells > capacity_) capacity_ = capacity_ == 0 ? 1 : 4 * capacity_;
  cell_bytes = std::max<size_t>(cell_bytes_, (cell_bytes + cell_alignment - 1) & -cell_alignment);
  auto larger = std::make_unique_for_overwrite<uint8_t[]>(capacity_ * cell_bytes);
  for (size_t at = 0; at < size(); ++at)
    std::memcpy(&larger[at * cell_bytes], &cells_[at * cell_bytes_], cell_bytes_);
  cells_ = std::move(larger);
  cell_bytes_ = cell_bytes;
}

// Each pass fetches what the next one reads.
void Memtable::put(std::span<const Row> rows) {
  blocks_.reserve(blocks_.size() + group_size);  // so that no block moves meanwhile
  std::array<Block*, group_size> blocks;
  for (size_t at = 0; at < rows.size(); ++at) {
    const Address address = rows[at].address();
    const auto [found, is_new] = blocks_.try_emplace(start_of(address));
    if (is_new) starts_.insert(found->first);
    blocks[at] = &found->second;
    prefetch_lines(blocks[at], sizeof(Block));
  }
  for (size_t at = 0; at < rows.size(); ++at) blocks[at]->prefetch(index_of(rows[at].address()));
  for (size_t at = 0; at < rows.size(); ++at) {
    const unsigned index = index_of(rows[at].address());
    size_ += blocks[at]->has(index) ? 0 : 1;
    blocks[at]->put(index, rows[at]);
  }
}

void Memtable::find(std::span<const Address> addresses, std::span<std::optional<Row>> found) const {
  std::array<const Block*, group_size> blocks;
  for (size_t at = 0; at < addresses.size(); ++at) {
    const auto block = blocks_.find(start_of(addresses[at]));
    blocks[at] = block != blocks_.end() ? &block->second : nullptr;
    if (blocks[at] != nullptr) blocks[at]->prefetch(index_of(addresses[at]));
  }
  for (size_t at = 0; at < addresses.size(); ++at) {
    const unsigned index = index_of(addresses[at]);
    const bool is_here = blocks[at] != nullptr && blocks[at]->has(index);
    found[at] = is_here ? std::optional(blocks[at]->at(index)) : std::nullopt;
  }
}

std::optional<Address> Memtable::copy(Range range, size_t at_most, RowCopies& out) const {
  std::optional<Address> next;
  for (auto start = starts_.lower_bound(start_of(range.first));
       !next && start != starts_.end() && *start <= range.last; ++start) {
    const Block& block = blocks_.find(*start)->second;
    if (range.first != range.last) block.prefetch_all();
    block.for_each([&](unsigned index) {
      const Address address(start->bits() + index);
      if (!range.contains(address)) return true;
      if (at_most-- == 0) next = address;
      if (!next) out.add(block.at(index));
      return !next;
    });
  }
  return next;
}

Memtable::Slice Memtable::pass(const Progress& progress, size_t count, RowCopies& out) {
  Slice slice;
  auto start = starts_.lower_bound(start_of(progress.pass_next));
  for (size_t seen = 0; seen < count && start != starts_.end();) {
    const auto found = blocks_.find(*start);
    const Block& block = found->second;
    block.prefetch_all();
    bool is_quiet = true;
    block.for_each([&](unsigned index) {
      const Row row = block.at(index);
      is_quiet &= row.seq <= progress.compacted;
      if (row.seq > progress.compacted && row.seq <= progress.pass_last) out.add(row);
      return true;
    });
    seen += block.size();
    if (is_quiet) {
      size_ -= block.size();
      blocks_.erase(found);
      start = starts_.erase(start);
    } else {
      slice.passed += block.size();
      ++start;
    }
  }
  if (start != starts_.end()) slice.next = *start;
  return slice;
}

}  // namespace leasehold::db
