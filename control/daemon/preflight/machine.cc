#include "control/daemon/preflight/machine.h"

#include <fcntl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/text.h"

namespace leasehold::daemon::preflight {

FileSystemInfo read_file_system(const Path& path) {
  struct statfs status{};
  statfs(path.c_str(), &status);
  return {static_cast<uint32_t>(status.f_type), status.f_bavail * status.f_bsize,
          (status.f_flags & ST_RDONLY) != 0};
}

bool Machine::has(const Path& path) const {
  std::error_code ignored;
  return std::filesystem::exists(root / path.relative_path(), ignored);
}

bool Machine::is_directory(const Path& path) const {
  std::error_code ignored;
  return std::filesystem::is_directory(root / path.relative_path(), ignored);
}

bool Machine::may_read_and_write(const Path& path) const {
  return faccessat(AT_FDCWD, (root / path.relative_path()).c_str(), R_OK | W_OK, AT_EACCESS) == 0;
}

std::vector<std::string> Machine::lines(const Path& file) const {
  std::ifstream stream(root / file.relative_path());
  std::vector<std::string> all;
  for (std::string each; std::getline(stream, each);) all.push_back(each);
  return all;
}

std::string Machine::line(const Path& file) const {
  const std::vector<std::string> all = lines(file);
  return all.empty() ? "" : all.front();
}

std::optional<uint64_t> Machine::number(const Path& file) const { return to_number(line(file)); }

std::vector<std::string> Machine::field(const Path& file, std::string_view label) const {
  for (const std::string& each : lines(file)) {
    if (each.starts_with(label)) return words_of(each.substr(label.size()));
  }
  return {};
}

Path Machine::link_target(const Path& link) const {
  std::error_code ignored;
  return std::filesystem::read_symlink(root / link.relative_path(), ignored);
}

std::set<std::string> Machine::names_in(const Path& directory) const {
  std::error_code ignored;
  std::set<std::string> names;
  for (const auto& entry :
       std::filesystem::directory_iterator(root / directory.relative_path(), ignored)) {
    names.insert(entry.path().filename());
  }
  return names;
}

std::string Machine::effective_user() const {
  const auto ids = field("/proc/self/status", "Uid:");
  return ids.size() > 1 ? ids[1] : "0";
}

const KernelInterface* Machine::interface(const std::string& name) const {
  const auto found = std::ranges::find(interfaces, name, &KernelInterface::name);
  return found == interfaces.end() ? nullptr : &*found;
}

std::vector<std::string> words_of(const std::string& line) {
  const std::vector<std::string_view> words = split(line, " \t");
  return {words.begin(), words.end()};
}

std::optional<uint64_t> to_number(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

}  // namespace leasehold::daemon::preflight
