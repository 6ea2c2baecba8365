#include "dataplane/wire/reply_template.h"

#include <algorithm>

namespace leasehold {

size_t ReplyTemplate::fill(uint8_t* out, const Sources& sources) const {
  std::memcpy(out, bytes, size);
  fill_holes(out, sources);
  return size;
}

void ReplyTemplate::fill_frame(Family family, uint8_t* payload, const Sources& sources) const {
  copy_padded(payload - payload_offset(family, 0), frame(family), least_padded_size(family));
  fill_holes(payload, sources);
}

// No branch depends on a hole. Each writes the template's own bytes before it again, so the holes
// are filled from the last to the first.
void ReplyTemplate::fill_holes(uint8_t* out, const Sources& sources) const {
  const uint8_t* const from = bytes;
  const auto fill_hole = [&](const Hole& hole) {
    const Vector value = vector_at(sources[hole.source] + hole.end_in_source - vector_size).lanes &
                         vector_at(mask_of_last<vector_size>(hole.size)).lanes;
    const size_t end = hole.end;
    vector_at(out + end - vector_size).lanes = value | vector_at(from + end - vector_size).lanes;
  };
  std::span all = holes;
#pragma GCC unroll 8
  for (size_t i = 0; i < least_holes; ++i) fill_hole(all[i]);
  for (const Hole& hole : all.subspan(least_holes)) fill_hole(hole);
}

[[gnu::noinline]] uint8_t* TemplateDraft::put(uint8_t* at, Value value) {
  if (value.literal_ != nullptr) {
    copy_short(at, {value.literal_ + value.offset_, value.size_});
    return at + value.size();
  }
  std::memset(at, 0, value.size());
  if (value.source_ == Source::mark) {
    marks_[value.offset_] = static_cast<int16_t>(at - &bytes_[headroom]);
    return at + value.size();
  }
  while (!value.empty()) {
    const size_t size = std::min(value.size(), vector_size);
    at += size;
    value = value.after(size);
    holes_[hole_count_++] = {value.offset_, static_cast<uint16_t>(at - &bytes_[headroom]),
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
  uint8_t reads = 0;
  for (const ReplyTemplate::Hole& hole : holes) {
    if (hole.source <= Source::address) reads |= ReplyTemplate::bit_of(hole.source);
  }
  hole_count_ = holes.size();
  while (hole_count_ < ReplyTemplate::least_holes)
    holes_[hole_count_++] = {.source = Source::request};
  return {&bytes_[headroom],
          {holes_.data(), hole_count_},
          static_cast<uint16_t>(size),
          reads,
          false,
          marks_};
}

void TemplateDraft::add_headers(Family family, size_t size, uint16_t from_port) {
  const size_t frame_size = payload_offset(family, 0) + size;
  std::memset(&bytes_[headroom + size], 0,
              padded_size(frame_size, least_padded_size(family)) - frame_size);
  begin_headers(family, &bytes_[headroom], size, from_port);
}

}  // namespace leasehold
