#include "control/events/maas_notices.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "dataplane/snapshot/topology.h"

namespace leasehold::events {
namespace {

constexpr int64_t longest_lease_s = INT32_MAX;  // MAAS keeps it in a 32-bit column
constexpr int64_t max_lead_s = 5;               // of a timestamp over the clock
constexpr size_t max_remembered = 200'000;

const char* action_of(const LeaseNews& news) {
  if (!news.has_ended()) return "commit";
  return news.turn == LeaseNews::Turn::expires ? "expiry" : "release";
}

const char* family_of(const LeaseNews& news) { return news.address.is_v4() ? "ipv4" : "ipv6"; }

int64_t lease_time_of(const LeaseNews& news) {
  if (!news.ends) return longest_lease_s;
  return std::clamp<int64_t>(*news.ends - news.time, 1, longest_lease_s);
}

// MAAS needs a MAC, and an address in no subnet of its own fails the events that travel with it.
bool concerns_maas(const LeaseNews& news, const Topology& topology) {
  return !news.mac.empty() && !topology.subnet_or_stray(news.address).retired;
}

}  // namespace

std::vector<std::string> MaasNotices::for_events(std::span<const Json> events,
                                                 const Topology& topology, int64_t now) {
  if (last_sent_.size() > max_remembered) *this = {};
  std::vector<std::string> datagrams;
  for (const Notice& notice : coalesced(events, topology)) {
    datagrams.push_back(datagram(notice, now));
    const std::optional<Notice> undone = commit_undone_by(notice);
    if (undone && concerns_maas(*undone, topology)) datagrams.push_back(datagram(*undone, now));
  }
  return datagrams;
}

// The last word on each address, for each of its holders: a commit for the next holder does not
// take the address from the one before.
std::vector<MaasNotices::Notice> MaasNotices::coalesced(std::span<const Json> events,
                                                        const Topology& topology) {
  std::vector<Notice> notices;
  std::set<std::pair<Address, std::string>> settled;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const std::optional<LeaseNews> news = LeaseNews::from(*event);
    if (news && concerns_maas(*news, topology) && settled.emplace(news->address, news->mac).second)
      notices.push_back({*news, field_as_hostname(*event, "hostname")});
  }
  std::ranges::reverse(notices);
  return notices;
}

// At the end of one lease, MAAS forgets all the addresses of that family that the machine has.
std::optional<MaasNotices::Notice> MaasNotices::commit_undone_by(const Notice& notice) {
  const Machine machine{notice.mac, notice.address.family()};
  if (!notice.has_ended()) {
    last_commit_[machine] = notice;
    return std::nullopt;
  }
  const auto found = last_commit_.find(machine);
  if (found == last_commit_.end()) return std::nullopt;
  Notice& commit = found->second;
  commit.time = notice.time;
  if (commit.address != notice.address && commit.ends.value_or(INT64_MAX) > commit.time)
    return commit;
  last_commit_.erase(found);
  return std::nullopt;
}

// MAAS orders by whole second, so what changes the word on an address or a machine gets a later
// one.
int64_t MaasNotices::timestamp_of(const Notice& notice, int64_t now) {
  const std::string address = to_string(notice.address);
  const std::string gist = fmt::format("{} {} {}", action_of(notice), address, notice.mac);
  const std::array earlier{&last_sent_[address], &last_sent_[notice.mac + family_of(notice)]};
  int64_t timestamp = notice.time;
  for (const Sent* sent : earlier)
    timestamp = std::max(timestamp, sent->timestamp + (sent->gist == gist ? 0 : 1));
  timestamp = std::min(timestamp, now + max_lead_s);
  for (Sent* sent : earlier) *sent = {timestamp, gist};
  return timestamp;
}

std::string MaasNotices::datagram(const Notice& notice, int64_t now) {
  Json json{{"action", action_of(notice)},
            {"mac", notice.mac},
            {"ip_family", family_of(notice)},
            {"ip", to_string(notice.address)},
            {"timestamp", timestamp_of(notice, now)}};
  if (!notice.has_ended()) {
    json["lease_time"] = lease_time_of(notice);
    if (!notice.hostname.empty()) json["hostname"] = notice.hostname;
  }
  return api::to_text(json);
}

}  // namespace leasehold::events
