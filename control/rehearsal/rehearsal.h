#pragma once

#include "dataplane/engine/service.h"
#include "dataplane/leases/allocator.h"
#include "dataplane/protocol/reply.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold {

// A worker's steps for one request, on a table of its own. Nothing is stored or sent.
class Rehearsal {
 public:
  // What a worker would have asked control, and the answer.
  struct Question {
    Report report;
    Notice answer;
  };

  Rehearsal(Snapshot snapshot, Seconds now);

  // Answers a report that a request waits for. By default every address is silent.
  std::function<Notice(const Report&)> ask_control = silence_to;
  static Notice silence_to(const Report& report);

  // All of it but the topology may be changed between requests.
  Snapshot& snapshot() { return snapshot_; }
  Ledger& ledger() { return ledger_; }

  // Makes sure that the table can take one more address, and the IAs of a request.
  void make_room();
  // Holds each lease against the snapshot, once all are loaded.
  void review_leases();
  void empty_table();

  // As far as the client's link. The frame must outlive the request.
  Drop admit(Frame frame);
  // For a request that is admitted.
  Verdict decide();

  const Request& request() const { return request_; }
  Bytes reply() const { return Bytes(reply_).first(verdict_.frame_size); }
  std::span<const Question> questions() const { return questions_; }

 private:
  Verdict serve();
  template <class Answer>
  Verdict serve();
  void answer_reports();

  Snapshot snapshot_;
  Stock stock_;
  std::vector<std::unique_ptr<Chunk>> chunks_;
  Ledger ledger_{0};
  Allocator allocator_{ledger_};
  ParsedLayout layout_;
  std::unique_ptr<ReplyWriter> writer_ = std::make_unique_for_overwrite<ReplyWriter>();
  Request request_{};
  Verdict verdict_;
  std::vector<Question> questions_;
  std::array<uint8_t, 2 * max_frame_size> reply_{};
};

// The same payload in a new frame.
Buffer frame_of(const Envelope& envelope, Bytes payload);

}  // namespace leasehold
