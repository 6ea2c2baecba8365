#include "dataplane/wire/reply_template.h"

#include <algorithm>

namespace leasehold {

// No branch depends on a hole. Each writes the template's own bytes before it again, so the holes
// are filled from the last to the first.
size_t ReplyTemplate::fill(uint8_t* out, const Sources& sources) const {
  const uint8_t* const from = bytes;
  copy_long(out, {from, size});
  for (const Hole& hole : holes) {
    const Vector value = vector_at(sources[hole.source] + hole.end_in_source - vector_size).lanes &
                         vector_at(mask_of_last<vector_size>(hole.size)).lanes;
    const size_t end = hole.end;
    vector_at(out + end - vector_size).lanes = value | vector_at(from + end - vector_size).lanes;
  }
  return size;
}

[[gnu::noinline]] uint8_t* TemplateDraft::put(uint8_t* at, Value value) {
  if (value.literal_ != nullptr) {
    copy_short(at, {value.literal_ + value.offset_, value.size_});
    return at + value.size();
  }
  std::memset(at, 0, value.size());
  if (value.source_ == Source::mark) {
    marks_[value.offset_] = static_cast<int16_t>(at - &bytes_[vector_size]);
    return at + value.size();
  }
  while (!value.empty()) {
    const size_t size = std::min(value.size(), vector_size);
    at += size;
    value = value.after(size);
    holes_[hole_count_++] = {value.offset_, static_cast<uint16_t>(at - &bytes_[vector_size]),
                             static_cast<uint8_t>(size), value.source_};
  }
  return at;
}

uint8_t* TemplateDraft::put(uint8_t* at, Parts parts) {
  for (const Value& part : parts) at = put(at, part);
  return at;
}

ReplyTemplate TemplateDraft::finish(size_t size) {
  const std::span holes(holes_.data(), size != 0 ? hole_count_ : 0);
  std::ranges::reverse(holes);
  // Only those in the file and sname fields can be out of order.
  if (!std::ranges::is_sorted(holes, std::greater(), &ReplyTemplate::Hole::end))
    std::ranges::sort(holes, std::greater(), &ReplyTemplate::Hole::end);
  const bool reads_mac = std::ranges::count(holes, Source::mac, &ReplyTemplate::Hole::source) != 0;
  return {&bytes_[vector_size], holes, static_cast<uint16_t>(size), reads_mac, false, marks_};
}

}  // namespace leasehold
