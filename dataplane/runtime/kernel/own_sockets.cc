#include "dataplane/runtime/kernel/own_sockets.h"

#include <sys/socket.h>

#include <filesystem>

namespace leasehold {
namespace {

// Zero for what is not a socket.
template <class T>
T socket_option(int descriptor, int name) {
  T value{};
  socklen_t size = sizeof value;
  getsockopt(descriptor, SOL_SOCKET, name, &value, &size);
  return value;
}

}  // namespace

Sockets own_sockets(int family, const Sockets& except) {
  Sockets sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (socket_option<int>(descriptor, SO_DOMAIN) != family) continue;
    const auto cookie = socket_option<uint64_t>(descriptor, SO_COOKIE);
    if (!except.contains(cookie)) sockets.emplace(cookie, descriptor);
  }
  return sockets;
}

int take_error(int socket) { return socket_option<int>(socket, SO_ERROR); }

std::set<int> own_bpf_objects(const std::set<int>& except) {
  std::set<int> objects;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    const std::string kind = std::filesystem::read_symlink(entry, closed);
    const int descriptor = std::stoi(entry.path().filename());
    const bool is_bpf = kind.starts_with("anon_inode:bpf-") || kind == "anon_inode:btf";
    if (is_bpf && !except.contains(descriptor)) objects.insert(descriptor);
  }
  return objects;
}

}  // namespace leasehold
