#include "dataplane/engine/tracer.h"

#include <utility>

namespace leasehold {
namespace {

Mac sender_of(Frame frame) {
  return frame.bytes.size() >= 2 * sizeof(Mac) ? Mac::from(&frame.bytes[sizeof(Mac)]) : Mac();
}

}  // namespace

void Tracer::tend(Seconds now) {
  if (std::exchange(second_, now) != now) recorded_ = 0;
  if (!channel_.trace_filters.pop(filters_)) return;
  is_on_ = std::ranges::any_of(filters_, [](const auto& filter) { return filter.has_value(); });
  recorded_ = missed_ = 0;
}

[[gnu::noinline]] void Tracer::note(Frame frame, const Request& request, Known known, Drop reason,
                                    Bytes reply) {
  // DHCPv6 finds these two while it parses.
  const bool is_identified =
      known != Known::nothing || reason == Drop::other_server || reason == Drop::client_unicast;
  Subject subject{is_identified ? request.client.mac : sender_of(frame), 0, nullptr, reason};
  if (known == Known::link) {
    subject.host = request.client.host != nullptr ? request.client.host->id : 0;
    subject.subnet = request.subnet;
  }
  record(subject, frame, {reply, frame.port});
}

[[gnu::noinline]] void Tracer::note_unsent(Frame reply, Drop reason) {
  record({.reason = reason}, {}, reply);
}

void Tracer::record(const Subject& subject, Frame request, Frame reply) {
  const auto is_on_link = [&](Range range) {
    return subject.subnet != nullptr &&
           std::ranges::any_of(subject.subnet->link->subnets(range.first.family()),
                               [&](const Subnet* each) { return each->range.overlaps(range); }) &&
           range.first.family() == subject.subnet->range.first.family();
  };
  std::bitset<max_traces> matched;
  for (size_t i = 0; i < max_traces; ++i) {
    const std::optional<TraceFilter>& filter = filters_[i];
    matched[i] = filter && (!filter->mac || filter->mac == subject.mac) &&
                 (filter->host == 0 || filter->host == subject.host) &&
                 (filter->reason == Drop::none || filter->reason == subject.reason) &&
                 (!filter->subnet || is_on_link(*filter->subnet));
  }
  if (matched.none()) return;
  if (recorded_ == records_per_second || channel_.traces.write_available() == 0) {
    ++missed_;
    return;
  }
  ++recorded_;
  channel_.traces.push({matched, std::exchange(missed_, 0), clock_.wall_ms(), subject.reason,
                        subject.host, subject.subnet != nullptr ? subject.subnet->cidr : Prefix(),
                        FrameCopy(request), FrameCopy(reply)});
}

}  // namespace leasehold
