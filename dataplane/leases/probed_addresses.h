#pragma once

#include <boost/circular_buffer.hpp>

#include "dataplane/leases/lease_manager.h"

namespace leasehold {

// Has the next few addresses of a pool probed ahead, so that its clients seldom wait. This takes
// nothing out of the pool and changes no order: it only remembers that they were silent.
class ProbedAddresses {
 public:
  static constexpr size_t depth = 8;       // after each new client
  static constexpr size_t idle_depth = 2;  // between clients
  static constexpr Seconds fresh_for = 30;
  static constexpr Seconds refresh_after = 20;
  static constexpr Seconds kept_for = 300;  // after a pool's last new client

  explicit ProbedAddresses(LeaseManager& lease_manager) : lease_manager_(lease_manager) {}

  // Whether the address has lately been silent. That serves one client.
  bool take(Address address);
  // A new client of this place has `taken`.
  void top_up(const Place& place, Address taken);
  bool is_due() const { return !due_.empty() && due_.front().at <= lease_manager_.now(); }
  // Probes again some addresses whose result grows stale. False if there were none.
  bool refresh(unsigned worker);

  // The probes of this second. Control can finish about 3,300 in one.
  void count_probe();
  bool is_busy() const { return probes_now() >= 2500; }

 private:
  struct Due {
    Address in_pool;
    Seconds at;
  };

  uint32_t probes_now() const { return second_ == lease_manager_.now() ? probes_ : 0; }
  void probe_next(const Place& place, size_t count, Address except);
  void probe(Address address);
  void schedule(const Pool& pool);

  LeaseManager& lease_manager_;
  Seconds second_ = 0;
  uint32_t probes_ = 0;
  boost::circular_buffer<Due> due_{8192};
};

}  // namespace leasehold
