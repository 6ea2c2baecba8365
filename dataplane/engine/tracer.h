#pragma once

#include "dataplane/engine/channel.h"
#include "dataplane/engine/clock.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// Copies the exchanges that a filter matches to the control side. It never waits, and copies so few
// a second that a filter which matches everything costs the worker next to nothing.
class Tracer {
 public:
  static constexpr unsigned records_per_second = 2000;

  Tracer(Channel& channel, const Clock& clock) : channel_(channel), clock_(clock) {}

  bool is_on() const { return is_on_; }
  // Takes up new filters, and a new second.
  void poll(Seconds now);

  void note(Frame frame, const Request& request, Known known, Drop reason, Bytes reply);
  void note_unsent(Frame reply, Drop reason);

 private:
  // All that a filter looks at.
  struct Subject {
    Mac mac;
    HostId host = 0;
    const Subnet* subnet = nullptr;
    Drop reason = Drop::none;

    bool fits(const TraceFilter& filter) const;
  };

  void record(const Subject& subject, Frame request, Frame reply);

  Channel& channel_;
  const Clock& clock_;
  bool is_on_ = false;
  TraceFilters filters_;
  Seconds second_ = 0;
  unsigned recorded_ = 0;  // in that second
  std::array<uint32_t, max_traces> missed_{};
};

}  // namespace leasehold
