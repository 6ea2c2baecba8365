#include "control/cluster/session.h"

#include "control/server/lease_clock.h"
#include "control/sys/log.h"

namespace leasehold::cluster {
namespace {

using namespace std::chrono_literals;

// Short enough to find the live one of three members well within the least takeover-time.
constexpr auto timeout = 600ms;
constexpr auto renewal_interval = 400ms;

std::chrono::milliseconds since_boot() {
  static const server::SystemTime system = server::SystemTime::real();
  return std::chrono::milliseconds(system.since_boot_ms());
}

}  // namespace

Session::Session(const EtcdAccess& access, Seconds time)
    : client_(access, timeout * time / 3), time_(time) {}

void Session::open(std::function<bool()> is_stalled) {
  thread_.emplace("session", [this, is_stalled = std::move(is_stalled)] {
    return is_stalled() ? fail("this node's disk has stalled") : renew();
  });
}

void Session::close() {
  thread_.reset();
  try {
    if (current() != 0) client_.revoke(lease_.id);
  } catch (const EtcdError& failure) {
    log::debug("the lease in etcd is left to expire: {}", failure.what());
  }
}

std::chrono::microseconds Session::renew() {
  try {
    EtcdLease lease = lease_;
    const auto sent = since_boot();
    if (lease.id == 0 || !client_.keep_alive(lease.id)) {
      {
        const std::scoped_lock lock(mutex_);
        lease_ = {};
      }
      lease = client_.grant(time_);
    }
    const std::scoped_lock lock(mutex_);
    lease_ = lease;
    ends_ = sent + lease.time;
    trouble_.clear();
    // A call that went round the members has used up its rest.
    return std::max<std::chrono::microseconds>(sent + renewal_interval - since_boot(), 0ms);
  } catch (const EtcdError& failure) {
    return fail(failure.what());
  }
}

std::chrono::microseconds Session::fail(std::string trouble) {
  const std::scoped_lock lock(mutex_);
  trouble_ = std::move(trouble);
  return 100ms;
}

EtcdLeaseId Session::current() const {
  const std::scoped_lock lock(mutex_);
  return since_boot() < ends_ ? lease_.id : 0;
}

std::chrono::milliseconds Session::time_left(EtcdLeaseId lease) const {
  const std::scoped_lock lock(mutex_);
  return lease == lease_.id ? std::max(ends_ - since_boot(), 0ms) : 0ms;
}

std::string Session::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

}  // namespace leasehold::cluster
