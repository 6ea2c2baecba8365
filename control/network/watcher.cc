#include "control/network/watcher.h"

#include <linux/rtnetlink.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include <thread>

#include "control/network/survey.h"
#include "dataplane/runtime/kernel/failure.h"
#include "dataplane/runtime/kernel/netlink.h"
#include "lease-db/descriptor.h"

namespace leasehold {

Network read_network(std::span<const std::string> ports) {
  return survey(ports, list_interfaces(), list_addresses());
}

// An announcement is only a cue to read everything again, so losing some does no harm.
class NetworkWatcher::Thread {
 public:
  Thread(std::vector<std::string> ports, Network known, Callback on_change)
      : ports_(std::move(ports)), known_(std::move(known)), on_change_(std::move(on_change)) {
    if (!stop_) fail("cannot watch the interfaces", errno);
    thread_ = std::jthread([this] { run(); });
  }

  ~Thread() { eventfd_write(stop_.get(), 1); }

 private:
  static constexpr int forever = -1;
  static constexpr int retry_ms = 1000;
  static constexpr int settle_ms = 20;  // changes come in runs

  void run() {
    pthread_setname_np(pthread_self(), "network");
    while (wait(refresh() ? forever : retry_ms)) discard_announcements();
  }

  bool refresh() {
    try {
      Network now = read_network(ports_);
      if (now == known_) return true;
      known_ = std::move(now);
    } catch (const Error&) {
      return false;
    }
    on_change_(known_);
    return true;
  }

  // False when it is time to stop.
  bool wait(int timeout_ms) {
    std::array<pollfd, 2> watched = {
        {{stop_.get(), POLLIN}, {announcements_.descriptor(), POLLIN}}};
    poll(watched.data(), watched.size(), timeout_ms);
    return poll(watched.data(), 1, settle_ms) <= 0;
  }

  void discard_announcements() {
    while (recv(announcements_.descriptor(), nullptr, 0, MSG_DONTWAIT) >= 0 || errno == ENOBUFS) {
    }
  }

  std::vector<std::string> ports_;
  Network known_;
  Callback on_change_;
  Netlink announcements_{RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  std::jthread thread_;
};

NetworkWatcher::NetworkWatcher(std::vector<std::string> ports, Network known, Callback on_change)
    : thread_(std::make_unique<Thread>(std::move(ports), std::move(known), std::move(on_change))) {}

NetworkWatcher::~NetworkWatcher() = default;

}  // namespace leasehold
