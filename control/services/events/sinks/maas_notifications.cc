#include "control/services/events/sinks/maas_notifications.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "dataplane/snapshot/topology.h"

namespace leasehold::services {
namespace {

constexpr int64_t longest_lease_s = INT32_MAX;  // MAAS keeps it in a 32-bit column
constexpr int64_t max_lead_s = 5;               // of a timestamp over the clock
constexpr size_t max_remembered = 200'000;

const char* maas_action_of(const HookEvent& lease) {
  if (!lease.has_ended()) return "commit";
  return lease.action == HookEvent::Action::expires ? "expiry" : "release";
}

const char* maas_family_of(const HookEvent& lease) {
  return lease.address.is_v4() ? "ipv4" : "ipv6";
}

int64_t lease_time_of(const HookEvent& lease) {
  if (!lease.ends) return longest_lease_s;
  return std::clamp<int64_t>(*lease.ends - lease.time, 1, longest_lease_s);
}

// MAAS needs a MAC, and an address in no subnet of its own fails the events that travel with it.
bool concerns_maas(const HookEvent& lease, const Topology& topology) {
  return lease.mac && !topology.subnet_or_stray(lease.address).retired;
}

}  // namespace

std::vector<std::string> MaasNotifications::for_events(std::span<const LeaseEvent> events,
                                                       const Topology& topology, int64_t now) {
  if (last_sent_.size() > max_remembered) *this = {};
  std::vector<std::string> datagrams;
  for (const Notification& notification : coalesced(events, topology)) {
    datagrams.push_back(datagram(notification, now));
    const std::optional<Notification> undone = commit_undone_by(notification);
    if (undone && concerns_maas(*undone, topology)) datagrams.push_back(datagram(*undone, now));
  }
  return datagrams;
}

// The last word on each address, for each of its holders: a commit for the next holder does not
// take the address from the one before.
std::vector<MaasNotifications::Notification> MaasNotifications::coalesced(
    std::span<const LeaseEvent> events, const Topology& topology) {
  std::vector<Notification> notifications;
  std::set<std::pair<Address, uint64_t>> settled;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const std::optional<HookEvent> lease = HookEvent::from(*event);
    if (lease && concerns_maas(*lease, topology) &&
        settled.emplace(lease->address, lease->mac.bits()).second)
      notifications.push_back({*lease, hostname_in(*event, Attribute::hostname)});
  }
  std::ranges::reverse(notifications);
  return notifications;
}

// At the end of one lease, MAAS forgets all the addresses of that family that the machine has.
std::optional<MaasNotifications::Notification> MaasNotifications::commit_undone_by(
    const Notification& notification) {
  const Machine machine{notification.mac.bits(), notification.address.family()};
  if (!notification.has_ended()) {
    last_commit_[machine] = notification;
    return std::nullopt;
  }
  const auto found = last_commit_.find(machine);
  if (found == last_commit_.end()) return std::nullopt;
  Notification& commit = found->second;
  commit.time = notification.time;
  if (commit.address != notification.address && commit.ends.value_or(INT64_MAX) > commit.time)
    return commit;
  last_commit_.erase(found);
  return std::nullopt;
}

// MAAS orders by whole second, so what changes the word on an address or a machine gets a later
// one.
int64_t MaasNotifications::timestamp_of(const Notification& notification, int64_t now) {
  const std::string address = to_string(notification.address);
  const std::string gist =
      fmt::format("{} {} {}", maas_action_of(notification), address, to_string(notification.mac));
  const std::array earlier{&last_sent_[address],
                           &last_sent_[to_string(notification.mac) + maas_family_of(notification)]};
  int64_t timestamp = notification.time;
  for (const Sent* sent : earlier)
    timestamp = std::max(timestamp, sent->timestamp + (sent->gist == gist ? 0 : 1));
  timestamp = std::min(timestamp, now + max_lead_s);
  for (Sent* sent : earlier) *sent = {timestamp, gist};
  return timestamp;
}

std::string MaasNotifications::datagram(const Notification& notification, int64_t now) {
  Json json{{"action", maas_action_of(notification)},
            {"mac", to_string(notification.mac)},
            {"ip_family", maas_family_of(notification)},
            {"ip", to_string(notification.address)},
            {"timestamp", timestamp_of(notification, now)}};
  if (!notification.has_ended()) {
    json["lease_time"] = lease_time_of(notification);
    if (!notification.hostname.empty()) json["hostname"] = notification.hostname;
  }
  return to_text(json);
}

}  // namespace leasehold::services
