#include <fmt/core.h>
#include <sched.h>
#include <sys/un.h>

#include <algorithm>

#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr int64_t max_workers = 64;

std::string as_log_level(const Node& node) {
  constexpr std::string_view levels[] = {"trace", "debug", "info", "warning", "error"};
  return folded(node.text) == "warn" ? "warning" : std::string(levels[as_index(node, levels)]);
}

Removal as_removal(const Node& node) {
  return as_choice<Removal>(
      node, {{"drain", Removal::drain}, {"move", Removal::move}, {"refuse", Removal::refuse}});
}

// RFC 8415 §11.1.
Buffer as_duid(const Node& node) {
  Buffer duid = as_hex(node);
  if (duid.size() < 3 || duid.size() > 130) reject(node, "is not a DUID", "give 3 to 130 bytes");
  return duid;
}

std::vector<unsigned> as_cores(const Node& node) {
  std::vector<unsigned> cores;
  for (const Node& item : items_of(node)) {
    const auto core = static_cast<unsigned>(as_integer(item, 0, CPU_SETSIZE - 1));
    if (std::ranges::count(cores, core) > 0) {
      reject(item, "is listed twice", "give each worker a core of its own");
    }
    cores.push_back(core);
  }
  if (std::ssize(cores) > max_workers) {
    reject(node, "is too long", fmt::format("list at most {} cores", max_workers));
  }
  return cores;
}

void read_workers(Table& table, ServerConfig& server) {
  const bool is_counted = table.read("workers", server.workers, integer_in(1, max_workers));
  table.read("cores", server.cores, as_cores);
  if (server.cores.empty()) return;
  if (!is_counted) server.workers = server.cores.size();
  if (server.workers == server.cores.size()) return;
  table.forbid("cores", fmt::format("does not match workers = {}", server.workers),
               "list one core for each worker, or leave `workers` out");
}

}  // namespace

std::string as_socket_path(const Node& node) {
  constexpr size_t limit = sizeof(sockaddr_un::sun_path) - 1;
  if (node.text.size() > limit) {
    reject(node, "is too long for a socket", fmt::format("use a path of at most {} bytes", limit));
  }
  return as_line(node);
}

ServerConfig read_server(Table& table) {
  ServerConfig server;
  table.read("data-dir", server.data_dir, as_line);
  table.read("socket", server.socket, as_socket_path);
  table.read("user", server.user, as_line);
  read_workers(table, server);
  table.read("spin", server.spin, as_bool);
  table.read("log-level", server.log_level, as_log_level);
  table.read("on-removal", server.on_removal, as_removal);
  table.read("journal-size", server.journal_bytes, as_size);
  table.read("journal-age", server.journal_age, as_duration);
  table.read("duid", server.duid, as_duid);
  return server;
}

}  // namespace leasehold
