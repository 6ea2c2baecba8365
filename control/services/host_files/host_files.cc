#include "control/services/host_files/host_files.h"

#include <filesystem>

#include "base/error.h"
#include "control/config/parse.h"

namespace leasehold::services {
namespace {

struct FileText {
  WatchedFile file;
  std::string text;  // empty for a file that is gone
  std::string problem;
};

// A crash may leave zeros in a file. They spoil their own lines, and not all of it.
FileText read_file(const WatchedFile& file) {
  std::error_code failure;
  const auto status = std::filesystem::status(file.path, failure);
  const bool is_absent = status.type() == std::filesystem::file_type::not_found;
  if (is_absent || (!failure && !is_regular_file(status))) return {file};
  try {
    return {file, read_text_file(file.path, config::config_file)};
  } catch (const Error& error) {
    return {file, {}, to_printable(bytes_of(error.what()))};
  }
}

}  // namespace

void HostFiles::refresh(std::chrono::milliseconds at_most) {
  watch_.listen(at_most);
  if (is_told_to_reread_.exchange(false) || watch_.has_lost_track())
    watch_.start_over(parsed_.files());
  std::vector<FileText> readings;
  for (const WatchedFile& file : watch_.take_due()) readings.push_back(read_file(file));
  if (readings.empty()) return;
  watch_.listen({});
  for (FileText& reading : readings) {
    if (watch_.is_stale(reading.file)) continue;
    if (reading.problem.empty()) {
      parsed_.put(reading.file, reading.text);
    } else {
      parsed_.note_unreadable(reading.file, std::move(reading.problem));
    }
  }
}

std::vector<std::string> HostFiles::problems() const {
  std::vector<std::string> problems = watch_.problems();
  std::ranges::move(parsed_.problems(), std::back_inserter(problems));
  return problems;
}

}  // namespace leasehold::services
