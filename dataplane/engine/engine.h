#pragma once

#include "dataplane/engine/admission_control.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/control_tasks.h"
#include "dataplane/engine/decision_recorder.h"
#include "dataplane/engine/frame_queue.h"
#include "dataplane/engine/rate_meter.h"
#include "dataplane/engine/shape_cache.h"
#include "dataplane/engine/statistics.h"
#include "dataplane/engine/subnet_cache.h"
#include "dataplane/engine/tracer.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {

// One worker's DHCP server: frames in; replies and changes out. It knows no port and no thread,
// so tests and the simulator run the very code that serves.
class Engine final : public PacketHandler {
 public:
  // How long a frame may wait, for the disk or for anything else. The client has asked again by
  // then.
  static constexpr Seconds timeout = 3;

  struct Options {
    unsigned worker = 0;
    uint64_t seed = 0;
    size_t parking_bytes = size_t{8} << 20;
    size_t holding_bytes = size_t{2} << 20;
    bool fast_path = true;   // without it nothing is remembered, and every answer is the same
    bool withholds = false;  // see LeaseManager::may_be_served_elsewhere()
  };

  Engine(const Options& options, Channel& channel, const Clock& clock);

  void receive(std::span<const Frame> frames, TxSink& tx) override;
  bool poll(TxSink& tx) override;
  void return_buffers(TxSink& tx) override;
  Wakeup& wakeup() override { return channel_.worker; }

  // For any thread.
  const Statistics& statistics() const { return statistics_; }
  const UseCounts& counts() const { return lease_manager_.table().counts(); }

 private:
  // A request of this burst, and what comes of it.
  struct alignas(64) Pending {
    template <Family family>
    auto& answer() {
      if constexpr (family == Family::v4) {
        return answer4;
      } else {
        return answer6;
      }
    }

    const Frame* frame;
    const ShapeCache::Shape* likely_shape;
    const SubnetCache::Cell* likely_subnet_cell;
    const Subnet* likely_subnet;
    const Frame* carrier;  // whose buffer has the reply, if that is borrowed
    uint8_t* payload;      // of the reply
    uint16_t payload_size;
    Drop drop;
    Request request;
    Answer4 answer4;
    Answer6 answer6;
    alignas(64) std::array<uint8_t, max_padded_size> room;
  };
  using Burst = std::span<Pending*>;

  enum class Attempt : uint8_t { first, retry };

  // Runs the stages, and leaves in `waiting_` the requests that must be tried again.
  void serve(std::span<const Frame> frames, Attempt attempt, TxSink& tx);
  template <Family>
  void serve(Burst burst, Attempt attempt, TxSink& tx);

  // The stages, in their order. Each returns the requests that go on to the next.
  std::pair<Burst, Burst> classify(std::span<const Frame> frames);
  template <Family>
  Burst read(Burst burst);
  template <Family>
  void look_up(Burst burst);
  template <Family>
  Burst admit(Burst burst, Attempt attempt);
  template <Family>
  Burst decide(Burst burst, TxSink& tx);
  template <Family>
  Burst drop_refusals(Burst burst);
  template <Family>
  Burst write_and_record(Burst burst, bool borrows);
  template <Family, bool borrows>
  Burst write(Burst burst);
  template <Family>
  void send_borrowed(Burst burst, TxSink& tx);
  template <Family>
  void send_copies(Burst burst, TxSink& tx);

  void follow_snapshot();
  const RequestLayout* parse(const Pending& pending);
  bool refuse_unread(Drop drop, Pending& pending);
  Drop check_rate(const Request& request, RateLimits limits);
  Drop check_switch_port_rate(const Request& request, uint16_t limit);
  bool is_hindered(Pending& pending, bool can_park, TxSink& tx);
  Drop hindrance(const Request& request, bool can_park);
  void note_unanswered(const Pending& pending);
  bool note_shortcomings(Pending& pending, bool omits_relay_information);

  bool may_answer() const;
  bool passes(Drop drop, const Pending& pending, Known known);
  void turn_away(Drop drop, const Pending& pending, Known known);
  bool pass_leasequery(const Pending& pending);
  void hold(Frame frame, Drop reason, Seconds since);
  void count(Drop drop) { ++statistics_.drops[static_cast<size_t>(drop)]; }

  void pass_changes();
  void pass_reports();
  bool send_parked(TxSink& tx);
  bool send_leasequery_answers(TxSink& tx);
  bool retry_held(TxSink& tx);

  const unsigned worker_;
  const uint64_t seed_;
  const bool has_fast_path_;
  Channel& channel_;
  const Clock& clock_;
  Statistics statistics_;
  FrameQueue parked_;    // replies that wait for the disk
  size_t borrowed_ = 0;  // of them, in buffers of their ports
  FrameQueue held_;      // requests that wait for a Drop that passes
  size_t retries_due_ = 0;
  uint64_t retried_after_ = 0;  // the news and the time that the last round of retries followed
  bool searching_ = false;
  RateMeter client_rates_;
  RateMeter switch_port_rates_;
  AdmissionControl admission_;
  Tracer tracer_{channel_, clock_};
  LeaseManager lease_manager_;
  Allocator allocator_{lease_manager_};
  ControlTasks control_tasks_{worker_, channel_, lease_manager_, allocator_};

  uint64_t topology_serial_ = 0;  // that the shapes and templates were learnt under
  ShapeCache shapes_;
  SubnetCache subnets_;
  ReplyWriter writer_;
  std::array<Pending, max_burst> burst_;
  std::array<ParsedLayout, max_burst> parsed_;  // for those that fit no shape
  std::array<std::array<Pending*, max_burst>, 2> by_family_;
  boost::container::static_vector<const Pending*, max_burst> waiting_;
  std::array<BorrowedFrame, 2 * max_burst> outgoing_;
  DecisionRecorder recorder_{channel_, clock_};
};

}  // namespace leasehold
