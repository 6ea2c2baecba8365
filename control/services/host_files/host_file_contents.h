#pragma once

#include "control/services/host_files/listed_hosts.h"
#include "dataplane/snapshot/tagged_options.h"

namespace leasehold::services {

struct WatchedFile {
  enum class Kind : uint8_t { hosts, options };

  Kind kind;
  std::string path;

  auto operator<=>(const WatchedFile&) const = default;
};

// What the files of [dnsmasq] say, and the way from there into a snapshot. It reads no file itself.
class HostFileContents {
 public:
  // A file's new text takes the place of its old. A file that is gone has none.
  void put(const WatchedFile& file, std::string_view text);
  // What it said last stays in force.
  void note_unreadable(const WatchedFile& file, std::string problem);
  void recheck(const Snapshot& snapshot) { hosts_.recheck(*snapshot.hosts); }

  std::vector<WatchedFile> files() const;
  bool has_changes() const { return hosts_.has_changes() || !removed_.empty() || !added_.empty(); }
  server::ChangeScope apply_to(Snapshot& snapshot);

  // The first few, each "file:line: cause; remedy", and then a count of the rest.
  std::vector<std::string> problems() const;

 private:
  struct Contents {
    uint64_t checksum = 0;
    std::vector<TaggedOptions::RulePointer> rules;
  };

  std::map<WatchedFile, Contents> files_;
  std::map<WatchedFile, std::vector<std::string>> problems_;
  ListedHosts hosts_;
  std::vector<TaggedOptions::RulePointer> removed_;
  std::vector<TaggedOptions::RulePointer> added_;
};

}  // namespace leasehold::services
