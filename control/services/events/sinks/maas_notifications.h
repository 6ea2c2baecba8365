#pragma once

#include <map>

#include "control/services/events/sinks/hook_event.h"

namespace leasehold {
class Topology;
}  // namespace leasehold

namespace leasehold::services {

// Turns events into the datagrams of MAAS's lease socket. docs/maas.md has the reasons for each
// rule.
class MaasNotifications {
 public:
  std::vector<std::string> for_events(std::span<const LeaseEvent> events, const Topology& topology,
                                      int64_t now);

 private:
  struct Notification : HookEvent {
    std::string hostname;
  };
  using Machine = std::pair<uint64_t, Family>;

  static std::vector<Notification> coalesced(std::span<const LeaseEvent> events,
                                             const Topology& topology);
  std::optional<Notification> commit_undone_by(const Notification& notification);
  int64_t timestamp_of(const Notification& notification, int64_t now);
  std::string datagram(const Notification& notification, int64_t now);

  struct Sent {
    int64_t timestamp = 0;
    std::string gist;
  };
  std::map<std::string, Sent> last_sent_;  // by address, and by MAC and family
  std::map<Machine, Notification> last_commit_;
};

}  // namespace leasehold::services
