// A NIC of many queues, made of two TAP interfaces. The host has the first, and the second is the
// far end of its cable. This program is the hardware between them, until it is killed.
//
//     tap_nic NAME QUEUES BUSY-QUEUES FAR-END
//
// DHCP is dealt to the first BUSY-QUEUES in turn, so each is sure to get some. All else comes on
// the first queue.

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include <array>
#include <span>
#include <tuple>
#include <vector>

#include "base/descriptor.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/ports/dhcp_filter.h"

namespace leasehold {
namespace {

Descriptor open_queue(const std::string& name) {
  Descriptor queue(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_MULTI_QUEUE;
  if (!queue || ioctl(queue.get(), TUNSETIFF, &request) != 0) fail("cannot create " + name, errno);
  return queue;
}

class Nic {
 public:
  Nic(const std::string& name, unsigned queues, unsigned busy_queues, const std::string& far_end)
      : busy_queues_(busy_queues), far_end_(open_queue(far_end)) {
    watch(far_end_);
    while (queues_.size() < queues) watch(queues_.emplace_back(open_queue(name)));
  }

  [[noreturn]] void run() {
    std::array<epoll_event, 512> ready{};
    while (true) {
      const int count = epoll_wait(events_.get(), ready.data(), ready.size(), -1);
      for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
        if ((event.events & EPOLLERR) != 0) throw Error("an interface was deleted");
        carry_from(event.data.fd);
      }
    }
  }

 private:
  void watch(const Descriptor& queue) const {
    epoll_event event = {.events = EPOLLIN, .data = {.fd = queue.get()}};
    epoll_ctl(events_.get(), EPOLL_CTL_ADD, queue.get(), &event);
  }

  // A frame that the other side refuses is lost, as on a wire.
  void carry_from(int source) {
    for (unsigned left = 64; left != 0; --left) {
      const ssize_t size = read(source, frame_.data(), frame_.size());
      if (size <= 0) return;
      const Descriptor& target = source == far_end_.get() ? queue_for(size) : far_end_;
      std::ignore = write(target.get(), frame_.data(), size);
    }
  }

  const Descriptor& queue_for(size_t size) {
    const bool is_dhcp = is_for_dhcp_server(frame_.data(), frame_.data() + size) != 0;
    return queues_[is_dhcp ? dealt_++ % busy_queues_ : 0];
  }

  unsigned busy_queues_;
  size_t dealt_ = 0;
  Descriptor events_{epoll_create1(EPOLL_CLOEXEC)};
  Descriptor far_end_;
  std::vector<Descriptor> queues_;
  std::array<uint8_t, 16384> frame_{};
};

}  // namespace
}  // namespace leasehold

int main(int argc, char** argv) {
  using namespace leasehold;
  try {
    if (argc != 5) throw Error("usage: tap_nic NAME QUEUES BUSY-QUEUES FAR-END");
    Nic nic(argv[1], std::stoul(argv[2]), std::stoul(argv[3]), argv[4]);
    fmt::print("ready\n");
    std::fflush(stdout);
    nic.run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "tap_nic: {}\n", error.what());
    return 1;
  }
}
