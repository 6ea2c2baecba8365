#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "base/error.h"
#include "dataplane/engine/packet_handler.h"
#include "dataplane/runtime/drivers/drivers.h"
#include "dataplane/runtime/drivers/memif_relay.h"

namespace leasehold {
namespace {

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path || path.find_first_of(",=[") != path.npos) {
    throw Error("use a socket path of at most 100 characters, without any of , = [");
  }
  path.copy(address.sun_path, path.size());
  return address;
}

// A killed server leaves its socket behind.
void remove_dead_socket(const std::string& path) {
  const sockaddr_un address = address_of(path);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return;
  if (!std::filesystem::is_socket(path, ignored)) {
    throw Error("a file that is not a socket is in the way; move it, or choose another path");
  }
  // A live memif socket rejects this type without being disturbed; a dead one refuses it.
  const Descriptor probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
      errno != ECONNREFUSED) {
    throw Error("another program listens on this socket; stop it, or choose another path");
  }
  std::filesystem::remove(path, ignored);
}

class MemifPort : public Port {
 public:
  MemifPort(const PortSpec& spec, unsigned queues) : Port(spec, Driver::memif, queues) {
    const std::string driver_socket = spec.interface + ".driver";
    remove_dead_socket(driver_socket);
    remove_dead_socket(spec.interface);
    facts_.socket_files = {spec.interface, driver_socket};
    device_.attach_virtual("net_memif",
                           fmt::format("role=server,socket={},socket-abstract=no", driver_socket));
    device_.set_up(queues, 0, max_borrowed, BufferPool::Use::lent);
    device_.start(/*promiscuous=*/false);
    facts_.lends_buffers = true;
    relay_.emplace(address_of(spec.interface), address_of(driver_socket), quiesce_guard_);
  }

  QuiesceGuard* quiesce_guard() const override { return &quiesce_guard_; }

 private:
  mutable QuiesceGuard quiesce_guard_;
  std::optional<MemifRelay> relay_;
};

}  // namespace

std::unique_ptr<Port> open_memif(const PortSpec& spec, const PortPlan& plan) {
  return std::make_unique<MemifPort>(spec, plan.queues);
}

}  // namespace leasehold
