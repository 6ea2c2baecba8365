#pragma once

#include "base/error.h"
#include "lease-db/store.h"

// An entry is a compressed run of changes and documents: one commit in the log, or a piece of a
// checkpoint. It travels in segments, each small enough for one request to etcd.

namespace leasehold::cluster {

// etcd takes 1.5 MiB a request by default.
inline constexpr size_t max_segment_bytes = 512 << 10;

class BadLogEntry : public Error {
 public:
  using Error::Error;
};

class LogEntryWriter {
 public:
  void add_stamp(Stamp stamp);
  // A run of changes that are numbered from `first` on.
  void add_changes(Seq first, Bytes changes);
  // The same, and smaller if they are many. A node of the first format cannot read it.
  void add_columns(Seq first, Bytes changes);
  void add_document(std::string_view key, std::optional<std::string_view> value);

  size_t size() const { return plain_.size(); }
  // Leaves the writer empty.
  std::vector<std::string> take_segments();

 private:
  std::string plain_;
};

struct LogEntryVisitor {
  std::function<void(Stamp)> stamp;
  Store::RowVisitor change;
  std::function<void(std::string_view key, std::optional<std::string_view> value)> document;
};

class LogEntryReader {
 public:
  // Visits a log entry once its last segment has come, and then returns true. A log entry that was
  // begun and never finished, by a server that died, is skipped. Throws BadLogEntry.
  bool take(std::string_view segment, const LogEntryVisitor& visit);

 private:
  std::string gathered_;
};

std::string compressed(std::string_view plain);
std::string decompressed(std::string_view frame);

}  // namespace leasehold::cluster
