#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "control/server/server_control.h"
#include "control/services/events/sink.h"
#include "control/services/events/sinks/maas_notifications.h"

namespace leasehold::services {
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
  MaasSocketSink(config::MaasSinkConfig settings, SinkContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {
    settings_.socket.copy(address_.sun_path, sizeof address_.sun_path - 1);
  }

  size_t batch_limit() const override { return 1000; }

  // After a failure the same events come again, and get the same datagrams from where it stopped.
  void deliver(std::span<const LeaseEvent> events, const std::stop_token& stop) override {
    if (unsent_.empty()) {
      const auto published = context_.await_snapshot(stop);
      const std::vector<std::string> datagrams = notifications_.for_events(
          events, *published->snapshot.topology, context_.server.clock().wall_ms() / 1000);
      unsent_.assign(datagrams.begin(), datagrams.end());
    }
    for (; !unsent_.empty(); unsent_.pop_front()) send(unsent_.front(), stop);
  }

 private:
  // By path, since MAAS makes a new socket each time that it starts.
  void send(const std::string& datagram, const std::stop_token& stop) {
    if (!socket_) open_socket();
    const auto deadline = Time::now() + context_.timeout;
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
    throw Error(fmt::format("cannot send to {}: {}", settings_.socket, cause_of(error)));
  }

  const config::MaasSinkConfig settings_;
  const SinkContext context_;
  sockaddr_un address_{.sun_family = AF_UNIX};
  Descriptor socket_;
  MaasNotifications notifications_;
  std::deque<std::string> unsent_;
};

}  // namespace

std::unique_ptr<Sink> new_sink(const config::MaasSinkConfig& settings, const SinkContext& context) {
  return std::make_unique<MaasSocketSink>(settings, context);
}

}  // namespace leasehold::services
