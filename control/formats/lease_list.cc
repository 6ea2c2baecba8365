#include "control/formats/lease_list.h"

#include <algorithm>

namespace leasehold::formats {

void LeaseList::add(const LeaseRecord& record) {
  std::array<uint8_t, max_change_size> room;
  ChangeWriter writer(room.data(), {.address = record.address,
                                    .ends = record.ends,
                                    .mac = record.mac,
                                    .state = record.state,
                                    .prefix_length = record.prefix_length});
  add_attributes(writer, record);
  const Bytes row = writer.finish().bytes();
  entries_.push_back({record.address, rows_.size()});
  rows_.insert(rows_.end(), row.begin(), row.end());
}

void LeaseList::keep_latest() {
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
    return a.address != b.address ? a.address < b.address : a.offset > b.offset;
  });
  entries_.erase(std::ranges::unique(entries_, {}, &Entry::address).begin(), entries_.end());
}

LeaseRecord LeaseList::operator[](size_t index) const {
  return LeaseRecord::from(Change(&rows_[entries_[index].offset]), 0);
}

}  // namespace leasehold::formats
