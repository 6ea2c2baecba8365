#pragma once

#include "dataplane/engine/chores.h"
#include "dataplane/engine/clock.h"
#include "dataplane/engine/frame_queue.h"
#include "dataplane/engine/prefetch.h"
#include "dataplane/engine/rate_meter.h"
#include "dataplane/engine/statistics.h"
#include "dataplane/engine/tracer.h"
#include "dataplane/engine/triage.h"
#include "dataplane/protocol/request.h"
#include "dataplane/protocol/verdict.h"

namespace leasehold {

// One worker's DHCP server: frames in; replies and changes out. It knows no port and no thread,
// so tests and the simulator run the very code that serves.
class Engine final : public Service {
 public:
  // How long a frame may wait, for the disk or for anything else. The client has asked again by
  // then.
  static constexpr Seconds patience = 3;

  struct Options {
    unsigned worker = 0;
    uint64_t seed = 0;
    size_t parking_bytes = size_t{8} << 20;
    size_t holding_bytes = size_t{2} << 20;
  };

  Engine(const Options& options, Channel& channel, const Clock& clock);

  void receive(std::span<const Frame> frames, Outlet& outlet) override;
  bool tend(Outlet& outlet) override;
  Doorbell& doorbell() override { return channel_.worker; }

  // For any thread.
  const Statistics& statistics() const { return statistics_; }
  const UseCounts& counts() const { return ledger_.table().counts(); }

 private:
  // A request of this burst that is ours to answer.
  struct Pending {
    Frame frame;
    Prefetch prefetch;
    Request request;
  };

  enum class Attempt : uint8_t { first, retry };

  // Leaves in `ours_` those of the frames that are sound requests for our links.
  std::span<Pending*> admit(std::span<const Frame> frames, Attempt attempt, Outlet& outlet);
  Drop check_rate(const Request& request);
  bool may_answer() const;
  bool passes(Drop drop, const Pending& pending, Tracer::Known known);
  void turn_away(Drop drop, const Pending& pending, Tracer::Known known);
  bool pass_leasequery(const Pending& pending);
  Drop answer(Pending& pending, Outlet& outlet);
  Verdict decide(Request& request);
  void hold(Frame frame, Drop reason, Seconds since);
  void count(Drop drop) { ++statistics_.drops[static_cast<size_t>(drop)]; }

  void pass_changes();
  void pass_reports();
  bool send_parked(Outlet& outlet);
  bool send_leasequery_answers(Outlet& outlet);
  bool retry_held(Outlet& outlet);

  const unsigned worker_;
  Channel& channel_;
  const Clock& clock_;
  Statistics statistics_;
  FrameQueue parked_;  // replies that wait for the disk
  FrameQueue held_;    // requests that wait for a Drop that passes
  size_t retries_due_ = 0;
  uint64_t retried_after_ = 0;  // the news and the time that the last round of retries followed
  bool searching_ = false;
  RateMeter client_rates_;
  RateMeter switch_port_rates_;
  Triage triage_;
  Tracer tracer_{channel_, clock_};
  Ledger ledger_;
  Allocator allocator_{ledger_};
  Chores chores_{worker_, channel_, ledger_, allocator_};
  std::array<Pending, max_burst> burst_;
  std::array<Pending*, max_burst> ours_;
};

}  // namespace leasehold
