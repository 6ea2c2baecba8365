#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>

#include "dataplane/kernel/ethtool.h"
#include "dataplane/kernel/interfaces.h"

namespace leasehold::daemon::preflight {

using Path = std::filesystem::path;

struct FileSystemInfo {
  uint64_t type = 0;  // of <linux/magic.h>
  uint64_t free_bytes = 0;
  bool is_read_only = false;
};

FileSystemInfo read_file_system(const Path& path);

// A host, as this process sees it. Paths are absolute, and are looked up below `root`. Whatever is
// missing or unreadable reads as empty.
struct Machine {
  Path root;
  // From netlink: no file lists IPv4 addresses, and /sys may show another network namespace.
  std::vector<KernelInterface> interfaces;
  std::vector<KernelAddress> addresses;
  // What no file tells.
  std::function<unsigned(const std::string&)> xdp_queues = count_xdp_queues;
  std::function<FileSystemInfo(const Path&)> file_system = read_file_system;

  bool has(const Path& path) const;
  bool is_directory(const Path& path) const;
  bool may_read_and_write(const Path& path) const;
  std::vector<std::string> lines(const Path& file) const;
  std::string line(const Path& file) const;
  std::optional<uint64_t> number(const Path& file) const;
  // The words after `label`, on the first line that starts with it.
  std::vector<std::string> field(const Path& file, std::string_view label) const;
  Path link_target(const Path& link) const;
  std::set<std::string> names_in(const Path& directory) const;

  std::string effective_user() const;
  const KernelInterface* interface(const std::string& name) const;
};

std::vector<std::string> words_of(const std::string& line);
std::optional<uint64_t> to_number(std::string_view digits, int base = 10);

}  // namespace leasehold::daemon::preflight
