#pragma once

#include "control/config/config.h"
#include "control/config/label_selector.h"
#include "control/server/versions/config_change.h"
#include "control/server/versions/published_snapshot.h"

namespace leasehold::server {

// Hosts to store and to delete, all or none. They are rows beside the file's versions.
struct HostChange {
  std::vector<std::string> put;  // JSON as in host_json.h; replaces a stored namesake
  std::vector<std::string> remove;
  std::optional<config::Removal> removal;
  std::vector<std::string> update;  // merge patches, each with the name of a host, new or not
  // The next two act on the stored hosts that this selects, or else on all.
  std::optional<config::LabelSelector> selector;
  std::string update_selected;  // a merge patch
  bool removes_others = false;
  // A `boot` ends what BootChange set even if it is the stored one, which an inventory repeats.
  bool insists_on_boot = false;
  ChangeTerms terms;
};

// Puts a boot profile in the place of hosts' own.
struct BootChange {
  struct Target {
    std::string host;
    std::optional<std::string> lasting;  // empty for the host's own; nullopt leaves it as it is
    std::string once;                    // empty for none
    std::string reason;                  // for the event
  };

  std::vector<Target> targets;
  std::optional<config::LabelSelector> selector;  // its hosts are each switched as `selected` is
  Target selected;
  ChangeTerms terms;
};

// What either comes to.
struct HostPlan {
  Snapshot next;
  ChangeScope scope{.everything = false};
  WriteBatch batch;
  std::vector<std::string> with_new_settings;  // the names
  std::vector<ChangeRecord> records;           // none if nothing changes
  HostCounts counts;
  std::vector<std::string> warnings;
};

inline constexpr size_t max_hosts = 2'000'000;

// These throw ChangeRejected.
HostPlan plan_hosts(const HostChange& change, const Snapshot& current, const Store& store,
                    int64_t wall_ms);
HostPlan plan_boot(const BootChange& change, const Snapshot& current, int64_t wall_ms);

}  // namespace leasehold::server
