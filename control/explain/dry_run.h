#pragma once

#include "dataplane/engine/packet_handler.h"
#include "dataplane/leases/allocator.h"
#include "dataplane/protocol/reply.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold::explain {

// A worker's steps for one request, on a table of its own. Nothing is stored or sent.
class DryRun {
 public:
  // What a worker would have asked control, and the answer.
  struct Question {
    NeighbourReport report;
    NeighbourUpdate answer;
  };

  DryRun(Snapshot snapshot, Seconds now);

  // Answers a report that a request waits for. By default every address is silent.
  std::function<NeighbourUpdate(const NeighbourReport&)> ask_control = silence_to;
  static NeighbourUpdate silence_to(const NeighbourReport& report);

  // All of it but the topology may be changed between requests.
  Snapshot& snapshot() { return snapshot_; }
  LeaseManager& lease_manager() { return lease_manager_; }

  // Makes sure that the table can take one more address, and the IAs of a request.
  void make_room();
  // Checks each lease against the snapshot, once all are loaded.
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
  PoolStates pool_states_;
  std::vector<std::unique_ptr<Chunk>> chunks_;
  LeaseManager lease_manager_{0};
  Allocator allocator_{lease_manager_};
  ParsedLayout layout_;
  std::unique_ptr<ReplyWriter> writer_ = std::make_unique_for_overwrite<ReplyWriter>();
  Request request_{};
  Verdict verdict_;
  std::vector<Question> questions_;
  std::array<uint8_t, 2 * max_frame_size> reply_{};
};

// The same payload in a new frame.
Buffer frame_of(const PacketHeaders& headers, Bytes payload);

}  // namespace leasehold::explain
