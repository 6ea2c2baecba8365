#include "dataplane/kernel/own_sockets.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/descriptor.h"

namespace leasehold {
namespace {

// Of the files that /proc names so, like "socket:[1234]".
std::vector<std::pair<char*, char*>> mappings_of(const std::set<std::string>& names) {
  std::vector<std::pair<char*, char*>> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (!names.contains(line.substr(line.rfind(' ') + 1))) continue;
    void* start = nullptr;
    void* end = nullptr;
    (std::istringstream(line) >> start).ignore() >> end;
    found.emplace_back(static_cast<char*>(start), static_cast<char*>(end));
  }
  return found;
}

}  // namespace

Sockets own_sockets(int family, const Sockets& except) {
  Sockets sockets;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (socket_option<int>(descriptor, SOL_SOCKET, SO_DOMAIN) != family) continue;
    const auto cookie = socket_option<uint64_t>(descriptor, SOL_SOCKET, SO_COOKIE);
    if (!except.contains(cookie)) sockets.emplace(cookie, descriptor);
  }
  return sockets;
}

void close_and_unmap(const Sockets& sockets, int family) {
  std::set<std::string> names;
  for (const auto& [cookie, socket] : own_sockets(family)) {
    if (!sockets.contains(cookie)) continue;
    std::error_code ignored;
    names.insert(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(socket), ignored));
    close(socket);
  }
  for (const auto& [start, end] : mappings_of(names)) munmap(start, end - start);
}

int take_error(int socket) { return socket_option<int>(socket, SOL_SOCKET, SO_ERROR); }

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
