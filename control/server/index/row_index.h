#pragma once

#include <map>
#include <mutex>

#include "control/server/index/bloom_filter.h"
#include "control/server/index/keys.h"

namespace leasehold {
class Store;
}  // namespace leasehold

namespace leasehold::server {

// Tells where the rows of a MAC or a host can be, the ended ones too. It is a block range index:
// the addresses are cut into ranges of a few hundred rows, each with a filter of its rows' keys.
// That takes under three bytes a row. It follows the journal, so no writer knows of it.
// Any thread may use it.
class RowIndex {
 public:
  explicit RowIndex(const Store& store) : store_(store) {}

  // They are sorted and disjoint, and hold every row that has one of the keys by now.
  std::vector<Range> ranges_with(std::span<const IndexKey> keys);

  // Spares the next question this work.
  void catch_up();

 private:
  // A filter never forgets, so its range is read again once it has taken twice its share.
  static constexpr size_t keys_when_read = 256;
  static constexpr size_t max_keys = 2 * keys_when_read;
  using Filter = BloomFilter<2 * keys_when_read>;
  using Filters = std::map<Address, Filter>;  // by the first address of each range

  void update();
  bool follow_journal();
  void read_rows(std::span<const Range> ranges);
  Filters::iterator filter_at(Address address) { return std::prev(filters_.upper_bound(address)); }
  Range range_of(Filters::const_iterator filter) const;

  const Store& store_;
  std::mutex mutex_;
  std::string stream_;  // empty until the filters are whole
  Seq head_ = 0;
  Filters filters_;
};

}  // namespace leasehold::server
