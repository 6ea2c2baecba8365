#pragma once

#include <map>

#include "control/events/lease_news.h"

namespace leasehold {
class Topology;
}

namespace leasehold::events {

// Turns events into the datagrams of MAAS's lease socket. docs/maas.md has the reasons for each
// rule.
class MaasNotices {
 public:
  std::vector<std::string> for_events(std::span<const Json> events, const Topology& topology,
                                      int64_t now);

 private:
  struct Notice : LeaseNews {
    std::string hostname;
  };
  using Machine = std::pair<std::string, Family>;

  static std::vector<Notice> coalesced(std::span<const Json> events, const Topology& topology);
  std::optional<Notice> commit_undone_by(const Notice& notice);
  int64_t timestamp_of(const Notice& notice, int64_t now);
  std::string datagram(const Notice& notice, int64_t now);

  struct Sent {
    int64_t timestamp = 0;
    std::string gist;
  };
  std::map<std::string, Sent> last_sent_;  // by address, and by MAC and family
  std::map<Machine, Notice> last_commit_;
};

}  // namespace leasehold::events
