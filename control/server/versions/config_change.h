#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "control/config/parse.h"
#include "control/server/change_record.h"
#include "control/server/commit/write_batch.h"
#include "control/server/versions/impact.h"

namespace leasehold::server {

// A configuration text that is to come into force.
struct CandidateConfig {
  std::string text;
  std::string file_name;
  std::string cause;
  std::optional<config::Removal> removal;  // by default, as the text's [server] says
  // Set if the text is parsed already, as at the start. The first to need it takes it.
  std::shared_ptr<std::optional<config::ParsedConfig>> parsed;
  ChangeTerms terms;
};

struct HostCounts {
  size_t added = 0;
  size_t updated = 0;
  size_t removed = 0;
  size_t unchanged = 0;
};

// What a change did, or would do.
struct ApplyResult {
  uint32_t version = 0;
  bool changed = false;
  config::Removal removal = config::Removal::drain;
  Impact impact;
  std::vector<std::string> warnings;
  std::shared_ptr<const config::Config> config;
  std::vector<std::string> needs_restart;  // the file's keys that the running process ignores
  HostCounts hosts;                        // of a change to hosts
  std::vector<ChangeRecord> records;
};

// Takes part in each change of the configuration file. The calls come one at a time, in this order.
class ConfigObserver {
 public:
  virtual ~ConfigObserver() = default;

  // At the start: adds what lives outside the store to the first snapshot.
  virtual void complete(Snapshot& /*first*/) {}
  // Also for a dry run, which gets no other call. It may add warnings, or throw ChangeRejected.
  virtual void review(const config::Config& /*config*/, const Snapshot& /*next*/,
                      std::vector<std::string>& /*warnings*/) {}
  // The same for a change of hosts, with the names of those that have new settings.
  virtual void review_hosts(std::span<const std::string> /*names*/, const Snapshot& /*next*/,
                            std::vector<std::string>& /*warnings*/) {}
  // May throw ChangeRejected.
  virtual void check(const config::Config& /*next*/) {}
  // What it adds to the batch is stored with the version, or not at all.
  virtual void prepare(const config::Config& /*next*/, WriteBatch& /*batch*/) {}
  // Also for the stored version, at the start.
  virtual void adopt(const config::Config& /*config*/) {}
  // Also for a text that was in force already. It may add warnings.
  virtual void applied(const CandidateConfig& /*candidate*/, ApplyResult& /*result*/) {}
};

}  // namespace leasehold::server
