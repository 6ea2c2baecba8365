#include "control/lease_files/on_disk.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "control/config/parse.h"
#include "control/config/spelling.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_file_gib = 4;

[[noreturn]] void fail_to_read(const std::string& path) {
  const int cause = errno;
  throw Error(fmt::format(
      "{}: {}; {}", path, std::strerror(cause),
      cause == EACCES ? "run as a user who may read it" : "give the path of a lease file"));
}

void check_size(size_t bytes, const std::string& path) {
  if (bytes <= max_file_gib << 30) return;
  throw Error(fmt::format("{}: larger than {} GiB; restart its server, which rewrites it smaller",
                          path, max_file_gib));
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace

std::string load_lease_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_to_read(path);
  std::string bytes;
  std::error_code is_a_pipe;
  if (const size_t size = fs::file_size(path, is_a_pipe); !is_a_pipe) {
    check_size(size, path);
    bytes.reserve(size);
  }
  std::array<char, 64 << 10> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read(path);
    check_size(bytes.size(), path);
  }
  // As its server wrote it, it needs no second copy.
  if (bytes.find('\r') == std::string::npos && bytes.find('\0') == std::string::npos) return bytes;
  return config_text(std::move(bytes), path);
}

std::vector<std::string> with_older_kea_files(const std::vector<std::string>& paths) {
  const auto is_older = [&](const fs::path& path) {
    const fs::path suffix = path.extension();
    return (suffix == ".1" || suffix == ".2" || suffix == ".completed") &&
           std::ranges::count(paths, fs::path(path).replace_extension().string()) != 0;
  };
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    if (is_older(path)) continue;
    const bool is_merged = is_present(path + ".completed");
    for (const char* suffix : is_merged ? std::vector{".completed"} : std::vector{".2", ".1"}) {
      if (is_present(path + suffix)) all.push_back(path + suffix);
    }
    all.push_back(path);
  }
  return all;
}

std::string copy_aside_name(const std::string& path, unsigned number) {
  return path + ".before-leasehold" + (number > 1 ? fmt::format("-{}", number) : "");
}

unsigned copies_aside(const std::string& path) {
  unsigned count = 0;
  while (is_present(copy_aside_name(path, count + 1))) ++count;
  return count;
}

Buffer kea_server_duid_beside(const std::string& path) {
  const std::string id_path = fs::path(path).replace_filename("kea-dhcp6-serverid");
  if (!is_present(id_path)) return {};
  const std::string text = load_lease_file(id_path);
  const std::vector<std::string_view> words = split(text, " \n");
  if (auto duid = words.size() == 1 ? parse_hex(words[0]) : std::nullopt) return *duid;
  throw Error(id_path + ": not a DUID in hex; give the DUID with --duid");
}

}  // namespace leasehold
