#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "dataplane/runtime/kernel/interfaces.h"

namespace leasehold::preflight {

using Path = std::filesystem::path;

// A host, as this process sees it. Paths are absolute, and are looked up below `root`. Whatever is
// missing or unreadable reads as empty.
struct Machine {
  Path root;
  // From netlink: no file lists IPv4 addresses, and /sys may show another network namespace.
  std::vector<KernelInterface> interfaces;
  std::vector<KernelAddress> addresses;

  bool has(const Path& path) const;
  bool may_read_and_write(const Path& path) const;
  std::vector<std::string> lines(const Path& file) const;
  std::string line(const Path& file) const;
  std::optional<uint64_t> number(const Path& file) const;
  // The words after `label`, on the first line that starts with it.
  std::vector<std::string> field(const Path& file, std::string_view label) const;
  Path link_target(const Path& link) const;
  std::set<std::string> names_in(const Path& directory) const;

  const KernelInterface* interface(const std::string& name) const;
};

std::vector<std::string> words_of(const std::string& line);
std::optional<uint64_t> to_number(std::string_view digits, int base = 10);

}  // namespace leasehold::preflight
