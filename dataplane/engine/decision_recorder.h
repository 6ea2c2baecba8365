#pragma once

#include "dataplane/engine/channel.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/decision_record.h"
#include "dataplane/engine/rate_meter.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {

// Tells control of each request and its answer, as far as their queue has room. Control empties
// that at a fixed pace, which bounds what this costs a worker at any load. As the queue fills, it
// is kept for what an operator would miss most:
//
//   up to a half           every request
//   up to three quarters   refused strangers, a few a second from each link
//   to the end             hosts, a few a second from each
class DecisionRecorder {
 public:
  DecisionRecorder(Channel& channel, const Clock& clock) : channel_(channel), clock_(clock) {}

  void note_unanswered(const Request& request, Known known, Drop reason, Seconds now);

  // A reply may be written over its request. So the answered requests of a burst are each drafted
  // first, and are finished once their replies are there.
  // False if there is no room for any.
  bool begin_burst() { return (room_ = channel_.decisions.write_available()) >= room_for_burst; }
  // Whether the request with this number in the burst is to be finished.
  template <class Answer>
  bool draft(size_t number, const Request& request, const Answer& answer, Drop drop, Seconds now) {
    const Drop reason = reason_of(answer, drop);
    if (!admits(request, Known::link, reason, now)) return false;
    describe(drafts_[number], request, answer, reason);
    return true;
  }
  void finish(size_t number, Bytes reply_payload);
  void miss(size_t requests) { channel_.missed_decisions += requests; }

 private:
  static constexpr uint16_t few_a_second = 64;

  struct Draft {
    void add(DecisionText which, Bytes text);

    DecisionHead head;
    std::array<uint8_t, DecisionHead::text_count * DecisionHead::max_text_size> texts;
    size_t size;  // of the texts, which are added in their order
  };
  static constexpr size_t room_for_burst = max_burst * sizeof(Draft);

  static Drop reason_of(const Answer4& answer, Drop drop) {
    return answer.form.outcome.type == Type4::nak ? Drop::address_unavailable : drop;
  }
  static Drop reason_of(const Answer6& /*answer*/, Drop drop) { return drop; }

  bool admits(const Request& request, Known known, Drop reason, Seconds now);
  void describe(Draft& draft, const Request& request, Known known, Drop reason) const;
  void describe(Draft& draft, const Request& request, const Answer4& answer, Drop reason) const;
  void describe(Draft& draft, const Request& request, const Answer6& answer, Drop reason) const;
  static void add_profile(Draft& draft, const Request& request, const Subnet& subnet);
  void pass(const Draft& draft);

  Channel& channel_;
  const Clock& clock_;
  size_t room_ = 0;  // in the queue, when it was last looked at
  RateMeter senders_;
  std::array<Draft, max_burst> drafts_;
};

}  // namespace leasehold
