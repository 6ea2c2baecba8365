#include "control/dnsmasq/files.h"

#include <filesystem>
#include <fstream>

#include "control/config/parse.h"
#include "lease-db/error.h"

namespace leasehold::dnsmasq {
namespace {

struct Reading {
  File file;
  std::string text;  // empty for a file that is gone
  std::string problem;
};

// A crash may leave zeros in a file. They spoil their own lines, and not all of it.
std::string text_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file)
    throw Error(path + ": " + std::generic_category().message(errno) +
                "; let the server's user read it");
  const auto size = static_cast<size_t>(std::max<std::streamoff>(file.tellg(), 0));
  check_config_size(size, path);
  std::string bytes(size, '\0');
  bytes.resize(file.seekg(0).read(bytes.data(), std::ssize(bytes)).gcount());
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (!is_utf16) std::ranges::replace(bytes, '\0', '\x01');
  return config_text(std::move(bytes), path);
}

Reading read_file(const File& file) {
  std::error_code failure;
  const auto status = std::filesystem::status(file.path, failure);
  const bool is_absent = status.type() == std::filesystem::file_type::not_found;
  if (is_absent || (!failure && !is_regular_file(status))) return {file};
  try {
    return {file, text_in(file.path)};
  } catch (const Error& error) {
    return {file, {}, to_printable(bytes_of(error.what()))};
  }
}

}  // namespace

void Files::refresh(std::chrono::milliseconds at_most) {
  watch_.listen(at_most);
  if (is_told_to_reread_.exchange(false) || watch_.has_lost_track())
    watch_.start_over(mirror_.files());
  std::vector<Reading> readings;
  for (const File& file : watch_.take_due()) readings.push_back(read_file(file));
  if (readings.empty()) return;
  watch_.listen({});
  for (Reading& reading : readings) {
    if (watch_.is_stale(reading.file)) continue;
    if (reading.problem.empty()) {
      mirror_.put(reading.file, reading.text);
    } else {
      mirror_.note_unreadable(reading.file, std::move(reading.problem));
    }
  }
}

std::vector<std::string> Files::problems() const {
  std::vector<std::string> problems = watch_.problems();
  std::ranges::move(mirror_.problems(), std::back_inserter(problems));
  return problems;
}

}  // namespace leasehold::dnsmasq
