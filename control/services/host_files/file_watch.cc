#include "control/services/host_files/file_watch.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/inotify.h>

#include <filesystem>

namespace leasehold::services {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t finished = IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE;
constexpr uint32_t directory_gone = IN_MOVE_SELF | IN_IGNORED;

std::string cannot_follow(const std::string& directory, std::error_code cause) {
  const bool is_out_of_watches =
      cause == std::errc::no_space_on_device || cause == std::errc::too_many_files_open;
  return fmt::format("{}: {}; {}", to_printable(bytes_of(directory)), cause.message(),
                     is_out_of_watches ? "raise fs.inotify.max_user_watches and max_user_instances"
                                       : "make it a directory that the server's user may read");
}

// A link is whole when it is made. A new file is not, and is closed later.
bool is_link(const std::string& path) {
  std::error_code gone;
  return fs::is_symlink(path, gone) || (fs::hard_link_count(path, gone) > 1 && !gone);
}

}  // namespace

// Editors' retained ranges are skipped, as by dnsmasq.
bool FileWatch::Place::covers(std::string_view name) const {
  if (!only.empty()) return name == only;
  return !name.empty() && !name.starts_with('.') && !name.ends_with('~') &&
         !(name.starts_with('#') && name.ends_with('#'));
}

FileWatch::FileWatch(const config::DnsmasqConfig& config) {
  const auto add = [&](WatchedFile::Kind kind, std::vector<std::string> directories,
                       const auto& files) {
    for (const std::string& name : files) {
      const fs::path path = name;
      // dnsmasq takes a directory for a file too.
      if (std::error_code absent; fs::is_directory(path, absent)) {
        directories.push_back(name);
      } else {
        places_.push_back(
            {kind, path.has_parent_path() ? path.parent_path() : ".", path.filename()});
      }
    }
    for (const std::string& path : directories)
      places_.push_back(
          {kind, path.substr(0, std::max<size_t>(path.find_last_not_of('/') + 1, 1))});
  };
  add(WatchedFile::Kind::hosts, config.hosts_dirs, config.hosts_files);
  add(WatchedFile::Kind::options, config.opts_dirs, config.opts_files);
}

bool FileWatch::watch(Place& place) {
  if (!events_) events_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  place.watch = !events_ ? -1
                         : inotify_add_watch(events_.get(), place.directory.c_str(),
                                             finished | IN_CREATE | IN_MODIFY | IN_ATTRIB |
                                                 IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK);
  place.problem =
      place.watch < 0 ? cannot_follow(place.directory, {errno, std::generic_category()}) : "";
  return place.watch >= 0;
}

void FileWatch::list(Place& place) {
  if (!place.only.empty()) return void(due_.insert(place.file(place.only)));
  std::error_code failure;
  for (fs::directory_iterator entry(place.directory, failure), end; entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (place.covers(name)) due_.insert(place.file(name));
  }
  if (failure) place.problem = cannot_follow(place.directory, failure);
}

void FileWatch::start_over(std::span<const WatchedFile> known) {
  has_lost_track_ = false;
  due_.insert(known.begin(), known.end());
  for (Place& place : places_) {
    watch(place);
    list(place);
  }
}

void FileWatch::listen(std::chrono::milliseconds at_most) {
  for (Place& place : places_) has_lost_track_ |= place.watch < 0 && watch(place);
  pollfd readable{events_.get(), POLLIN};
  if (due_.empty() && !has_lost_track_) poll(&readable, 1, static_cast<int>(at_most.count()));
  std::array<uint8_t, 64 << 10> buffer;
  // Bounded, so that a writer which never rests cannot keep the files from being read.
  for (int round = 0; round < 16; ++round) {
    const ssize_t size = read(events_.get(), buffer.data(), buffer.size());
    if (size <= 0) return;
    for (const uint8_t* at = buffer.data(); at < buffer.data() + size;) {
      const uint32_t mask = load<uint32_t>(at + offsetof(inotify_event, mask));
      const uint32_t name_size = load<uint32_t>(at + offsetof(inotify_event, len));
      const char* name =
          name_size != 0 ? reinterpret_cast<const char*>(at + sizeof(inotify_event)) : "";
      if ((mask & IN_Q_OVERFLOW) != 0) lose_track();
      for (Place& place : places_) {
        if (place.watch == load<int>(at)) take_event(place, mask, name);
      }
      at += sizeof(inotify_event) + name_size;
    }
  }
}

// The closing of a file may be among what was lost.
void FileWatch::lose_track() {
  has_lost_track_ = true;
  being_written_.clear();
}

void FileWatch::take_event(Place& place, uint32_t mask, std::string_view name) {
  // Kubernetes swaps all of a volume's files at once, by moving the link ..data.
  if ((mask & directory_gone) != 0 || (name == "..data" && (mask & IN_MOVED_TO) != 0)) lose_track();
  if (!place.covers(name)) return;
  const WatchedFile file = place.file(name);
  if ((mask & IN_MODIFY) != 0) being_written_.insert(file);
  if ((mask & finished) != 0) being_written_.erase(file);
  if ((mask & (finished | IN_ATTRIB)) != 0 || ((mask & IN_CREATE) != 0 && is_link(file.path)))
    due_.insert(file);
}

std::vector<WatchedFile> FileWatch::take_due() {
  std::vector<WatchedFile> files;
  for (const WatchedFile& file : std::exchange(due_, {})) {
    if (!being_written_.contains(file)) files.push_back(file);
  }
  return files;
}

std::vector<std::string> FileWatch::problems() const {
  std::vector<std::string> problems;
  for (const Place& place : places_) {
    const std::string path = place.file(place.only).path;
    if (!place.problem.empty()) {
      problems.push_back(place.problem);
    } else if (std::error_code absent; !place.only.empty() && !fs::is_regular_file(path, absent)) {
      problems.push_back(to_printable(bytes_of(path)) +
                         ": there is no such file; it is read once there is");
    }
  }
  return problems;
}

}  // namespace leasehold::services
