#pragma once

#include <chrono>

#include "base/descriptor.h"
#include "control/config/config.h"
#include "control/services/host_files/host_file_contents.h"

namespace leasehold::services {

// Tells which of the files of [dnsmasq] are to be read again, through inotify.
class FileWatch {
 public:
  explicit FileWatch(const config::DnsmasqConfig& config);

  // Takes in what has happened, and waits for something if nothing is due.
  void listen(std::chrono::milliseconds at_most);
  // Makes every file due. `known` may have gone unnoticed.
  void start_over(std::span<const WatchedFile> known);
  // Whether a directory has come, gone or changed in ways that were not told.
  bool has_lost_track() const { return has_lost_track_; }

  // A file that is open for writing waits until it is closed: Ironic empties each before it writes.
  std::vector<WatchedFile> take_due();
  // Whether it has been written to since take_due() gave it.
  bool is_stale(const WatchedFile& file) const {
    return due_.contains(file) || being_written_.contains(file);
  }

  std::vector<std::string> problems() const;

 private:
  // A directory, or one file in it.
  struct Place {
    WatchedFile::Kind kind;
    std::string directory;
    std::string only;
    int watch = -1;
    std::string problem;

    bool covers(std::string_view name) const;
    WatchedFile file(std::string_view name) const {
      return {kind, directory + "/" + std::string(name)};
    }
  };

  bool watch(Place& place);
  void list(Place& place);
  void lose_track();
  void take_event(Place& place, uint32_t mask, std::string_view name);

  std::vector<Place> places_;
  Descriptor events_;
  std::set<WatchedFile> due_;
  std::set<WatchedFile> being_written_;
  bool has_lost_track_ = true;
};

}  // namespace leasehold::services
