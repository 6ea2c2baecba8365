#include "dataplane/engine/tracer.h"

#include <utility>

namespace leasehold {
namespace {

Mac sender_of(Frame frame) {
  return frame.bytes.size() >= 2 * sizeof(Mac) ? Mac::from(&frame.bytes[sizeof(Mac)]) : Mac();
}

}  // namespace

void Tracer::poll(Seconds now) {
  if (std::exchange(second_, now) != now) recorded_ = 0;
  if (!channel_.trace_filters.pop(filters_)) return;
  is_on_ = std::ranges::any_of(filters_, [](const auto& filter) { return filter.has_value(); });
  for (size_t i = 0; i < max_traces; ++i) missed_[i] = filters_[i] ? missed_[i] : 0;
}

[[gnu::noinline]] void Tracer::note(Frame frame, const Request& request, Known known, Drop reason,
                                    Bytes reply) {
  Subject subject{known != Known::nothing ? request.client.mac : sender_of(frame), 0, nullptr,
                  reason};
  if (known == Known::link) {
    subject.host = request.client.host != nullptr ? request.client.host->id : 0;
    subject.subnet = request.subnet;
  }
  record(subject, frame, {reply, frame.port});
}

[[gnu::noinline]] void Tracer::note_unsent(Frame reply, Drop reason) {
  record({.reason = reason}, {}, reply);
}

bool Tracer::Subject::fits(const TraceFilter& filter) const {
  const auto is_on_link = [&](Range range) {
    return subnet != nullptr && subnet->range.first.family() == range.first.family() &&
           std::ranges::any_of(subnet->link->subnets(range.first.family()),
                               [&](const Subnet* each) { return each->range.overlaps(range); });
  };
  return (!filter.mac || filter.mac == mac) && (filter.host == 0 || filter.host == host) &&
         (filter.reason == Drop::none || filter.reason == reason) &&
         (!filter.subnet || is_on_link(*filter.subnet));
}

void Tracer::record(const Subject& subject, Frame request, Frame reply) {
  std::bitset<max_traces> matched;
  for (size_t i = 0; i < max_traces; ++i) {
    if (const auto& filter = filters_[i]; filter && subject.fits(*filter)) matched[i] = true;
  }
  if (matched.none()) return;
  const bool has_room = recorded_ < records_per_second && channel_.traces.write_available() != 0;
  if (has_room) {
    ++recorded_;
    channel_.traces.push({matched, missed_, clock_.wall_ms(), subject.reason, subject.mac,
                          subject.host, subject.subnet != nullptr ? subject.subnet->cidr : Prefix(),
                          FrameCopy(request), FrameCopy(reply)});
  }
  for (size_t i = 0; i < max_traces; ++i) {
    if (matched[i]) missed_[i] = has_room ? 0 : missed_[i] + 1;
  }
}

}  // namespace leasehold
