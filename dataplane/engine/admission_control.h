#pragma once

#include "dataplane/engine/frame_queue.h"
#include "dataplane/protocol/request.h"

namespace leasehold {

// What is lost if a request goes unanswered: a moment, the work of an offer, or a lease.
enum class Priority : uint8_t { newcomer, follow_up, holder, unmet };

Priority priority_of(const Request& request);

// Chooses whom to answer when the disk cannot keep up. A server that took every request would
// finish each one after its client had given up, and so serve nobody.
class AdmissionControl {
 public:
  // Call this before each burst.
  void assess(const FrameQueue& parked, Seconds now);
  void note_durable(size_t replies) { this_second_ += replies; }

  bool admits_all() const { return least_ == Priority::newcomer; }
  bool admits(const Request& request) { return admits_all() || admits(priority_of(request)); }

 private:
  bool admits(Priority priority);
  void begin_second(Seconds now);
  Priority least_for_delay(size_t parked) const;

  Priority least_ = Priority::newcomer;
  Seconds congested_until_ = 0;
  Seconds second_ = 0;
  size_t this_second_ = 0;  // replies whose changes became durable
  size_t usual_second_ = 0;
  size_t spare_renewals_ = 0;
};

}  // namespace leasehold
