#include "control/sys/network/watcher.h"

#include <linux/rtnetlink.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <thread>

#include "base/descriptor.h"
#include "control/sys/network/port_interfaces.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/kernel/netlink.h"

namespace leasehold::sys {

Network read_network(std::span<const std::string> ports) {
  return port_interfaces(ports, list_interfaces(), list_addresses());
}

// An announcement is only a cue to read everything again, so losing some does no harm.
class NetworkWatcher::Thread {
 public:
  Thread(Ports ports, Network known, Callback on_change)
      : ports_(std::move(ports)), known_(std::move(known)), on_change_(std::move(on_change)) {
    if (!stop_) fail("cannot watch the interfaces", errno);
    thread_ = std::jthread([this] { run(); });
  }

  ~Thread() { eventfd_write(stop_.get(), 1); }

 private:
  static constexpr int look_at_ports_ms = 250;  // the kernel does not announce their moves
  static constexpr int settle_ms = 20;          // changes come in runs

  void run() {
    pthread_setname_np(pthread_self(), "network");
    for (bool is_stale = true;; is_stale |= take_announcements()) {
      std::vector<std::string> names = ports_();
      if (is_stale || names != names_) {
        names_ = std::move(names);
        is_stale = !refresh();
      }
      if (!wait()) return;
    }
  }

  bool refresh() {
    try {
      Network now = read_network(names_);
      if (now == known_) return true;
      known_ = std::move(now);
    } catch (const Error&) {
      return false;
    }
    on_change_(known_);
    return true;
  }

  // False when it is time to stop.
  bool wait() {
    std::array<pollfd, 2> watched = {
        {{stop_.get(), POLLIN}, {announcements_.descriptor(), POLLIN}}};
    if (poll(watched.data(), watched.size(), look_at_ports_ms) == 0) return true;
    return poll(watched.data(), 1, settle_ms) <= 0;
  }

  // False if there was none.
  bool take_announcements() {
    bool any = false;
    while (recv(announcements_.descriptor(), nullptr, 0, MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
      any = true;
    return any;
  }

  Ports ports_;
  std::vector<std::string> names_;
  Network known_;
  Callback on_change_;
  Netlink announcements_{RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  std::jthread thread_;
};

NetworkWatcher::NetworkWatcher(Ports ports, Network known, Callback on_change)
    : thread_(std::make_unique<Thread>(std::move(ports), std::move(known), std::move(on_change))) {}

NetworkWatcher::~NetworkWatcher() = default;

}  // namespace leasehold::sys
