#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <nlohmann/json.hpp>

#include "control/core/core.h"
#include "control/events/maas_notices.h"
#include "control/events/sink.h"
#include "lease-db/descriptor.h"

namespace leasehold::events {
namespace {

using Time = std::chrono::steady_clock;

constexpr timeval look_interval{.tv_usec = 100'000};

std::string cause_of(int error) {
  switch (error) {
    case ENOENT:
    case ECONNREFUSED: return "MAAS is not listening there";
    case EAGAIN: return "MAAS does not read it";
    default: return std::generic_category().message(error);
  }
}

class MaasSocketSink final : public Sink {
 public:
  MaasSocketSink(NotifyConfig config, const Core& core) : config_(std::move(config)), core_(core) {
    config_.target.copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  size_t batch_limit() const override { return 1000; }

  // After a failure the same events come again, and get the same datagrams from where it stopped.
  void deliver(std::span<const Json> events, const std::stop_token& stop) override {
    if (unsent_.empty()) {
      const auto edition = edition_in_force(core_, stop);
      const std::vector<std::string> datagrams =
          notices_.for_events(events, *edition->snapshot.topology, core_.clock.wall_ms() / 1000);
      unsent_.assign(datagrams.begin(), datagrams.end());
    }
    for (; !unsent_.empty(); unsent_.pop_front()) send(unsent_.front(), stop);
  }

 private:
  // By path, since MAAS makes a new socket each time that it starts.
  void send(const std::string& datagram, const std::stop_token& stop) {
    if (!socket_) open_socket();
    const auto deadline = Time::now() + std::chrono::seconds(config_.timeout);
    while (!stop.stop_requested()) {
      if (sendto(socket_.get(), datagram.data(), datagram.size(), MSG_NOSIGNAL,
                 reinterpret_cast<const sockaddr*>(&address_), sizeof address_) >= 0)
        return;
      const int error = errno;
      if (error != EINTR && (error != EAGAIN || Time::now() >= deadline)) fail(error);
    }
    fail(ECANCELED);
  }

  void open_socket() {
    socket_ = Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    if (!socket_) fail(errno);
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &look_interval, sizeof look_interval);
  }

  [[noreturn]] void fail(int error) const {
    throw Error(fmt::format("cannot send to {}: {}", config_.target, cause_of(error)));
  }

  const NotifyConfig config_;
  const Core& core_;
  sockaddr_un address_{.sun_family = AF_UNIX};
  Descriptor socket_;
  MaasNotices notices_;
  std::deque<std::string> unsent_;
};

}  // namespace

std::unique_ptr<Sink> maas_socket_sink(const NotifyConfig& config, const Core& core) {
  return std::make_unique<MaasSocketSink>(config, core);
}

}  // namespace leasehold::events
