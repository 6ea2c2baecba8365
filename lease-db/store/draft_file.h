#pragma once

#include <filesystem>

#include "base/descriptor.h"

namespace leasehold::db {

// A file of mode 0600 that leaves nothing behind unless it is published, and replaces no other.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path destination);
  ~DraftFile();

  // By which it can be opened meanwhile.
  const std::string& path() const { return path_; }
  // Throws unless `bytes` more would leave room on the disk, which a server may be sharing.
  void require_room(uint64_t bytes) const;
  void publish() const;

 private:
  std::filesystem::path destination_;
  Descriptor directory_;
  Descriptor file_;
  std::string path_;
  bool is_named_ = false;
};

}  // namespace leasehold::db
