#pragma once

#include "control/api/router.h"
#include "control/core/config_desk.h"
#include "control/daemon/premises.h"

namespace leasehold {

// What a standby answers reads from: a Core that is loaded from the store as for a takeover, but
// has no thread, serves no client and stores nothing.
class Reflection final : private Outlet {
 public:
  explicit Reflection(const Premises& premises);

  void load();
  // A large store takes a while to load, so its counts may be some seconds old. The configuration
  // never is.
  bool is_fresh_enough() const;

  const api::Router& routes() const { return routes_; }
  Core& core() { return core_; }

 private:
  void pump();
  void send(Frame) override {}
  void hand_over(Frame, unsigned) override {}

  const Premises& premises_;
  Core core_;
  ConfigDesk desk_{core_, premises_.warnings, premises_.running};
  const api::Router routes_;
  Seq head_ = 0;
  std::chrono::steady_clock::time_point good_until_;
};

}  // namespace leasehold
