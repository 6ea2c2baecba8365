#include "control/api/monitoring/counters.h"

#include "control/server/server_view.h"
#include "dataplane/kernel/interfaces.h"
#include "dataplane/runtime/runtime.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"

namespace leasehold::api {
namespace {

std::vector<MessageCount> zeros(std::initializer_list<Type4> v4, std::initializer_list<Type6> v6) {
  std::vector<MessageCount> counts;
  for (const Type4 type : v4) counts.push_back({Family::v4, to_string(type)});
  for (const Type6 type : v6) counts.push_back({Family::v6, to_string(type)});
  return counts;
}

MessageCount message_at(size_t index, uint64_t count) {
  const auto type = static_cast<uint8_t>(index % Statistics::types_per_family);
  if (index < Statistics::types_per_family) return {Family::v4, to_string(Type4{type}), count};
  return {Family::v6, to_string(Type6{type}), count};
}

// Several numbers share the name "unknown".
void add_messages(std::vector<MessageCount>& sums, std::span<const Counter> counters) {
  for (size_t index = 0; index < counters.size(); ++index) {
    const MessageCount more = message_at(index, counters[index].get());
    const auto sum = std::ranges::find_if(sums, [&](const MessageCount& each) {
      return each.family == more.family && each.type == more.type;
    });
    if (sum != sums.end()) {
      sum->count += more.count;
    } else if (more.count != 0) {
      sums.push_back(more);
    }
  }
}

bool is_interface_up(const server::PublishedSnapshot* published, uint16_t port,
                     const PortFacts& facts) {
  if (published == nullptr) return has_carrier(facts.kernel_interface);
  const Attachment* attachment = published->snapshot.topology->attachment(port, 0);
  return attachment != nullptr && attachment->interface.up;
}

}  // namespace

TrafficCounters::TrafficCounters()
    : received(
          zeros({Type4::discover, Type4::request, Type4::decline, Type4::release, Type4::inform,
                 Type4::bootp, Type4::leasequery},
                {Type6::solicit, Type6::request, Type6::confirm, Type6::renew, Type6::rebind,
                 Type6::release, Type6::decline, Type6::information_request, Type6::leasequery})),
      sent(zeros({Type4::offer, Type4::ack, Type4::nak, Type4::bootp, Type4::lease_unassigned,
                  Type4::lease_unknown, Type4::lease_active},
                 {Type6::advertise, Type6::reply, Type6::leasequery_reply})) {}

TrafficCounters::TrafficCounters(const ServerView& server) : TrafficCounters() {
  for (unsigned worker = 0; worker < server.worker_count(); ++worker) {
    const Statistics& statistics = server.statistics(worker);
    add_messages(received, statistics.received);
    add_messages(sent, statistics.sent);
    for (size_t reason = 0; reason < drop_count; ++reason) {
      drops[reason] += statistics.drops[reason].get();
      refusals[reason] += statistics.refusals[reason].get();
    }
    for (size_t family = 0; family < fast_path.size(); ++family)
      fast_path[family] += statistics.fast_path[family].get();
    handed_over += statistics.handed_over.get();
    relay_information_omitted += statistics.relay_information_omitted.get();
    parked += statistics.parked.get();
  }
}

std::array<std::pair<std::string_view, uint64_t>, 6> PortStatus::losses() const {
  return {{{"device-drops", counters.device_drops},
           {"device-errors", counters.device_errors},
           {"transmit-full", counters.transmit_full},
           {"no-buffer", counters.no_buffer},
           {"hand-over-full", counters.hand_over_full},
           {"twin-drops", counters.twin_drops}}};
}

std::vector<PortStatus> port_statuses(const Runtime& runtime, const ServerView* server) {
  const auto published = server != nullptr ? server->published() : nullptr;
  std::vector<PortStatus> statuses;
  for (const PortFacts& facts : runtime.ports()) {
    const auto port = static_cast<uint16_t>(statuses.size());
    const bool up = facts.fault.empty() && is_interface_up(published.get(), port, facts) &&
                    runtime.link(port).up;
    statuses.push_back({facts, runtime.counters(port), up});
  }
  return statuses;
}

LeaseCounts leases_by_state(const ServerView& server) {
  return {{{"active", server.count(Use::active)},
           {"draining", server.count(Use::draining)},
           {"declined", server.count(Use::declined)},
           {"offered", server.count(Use::offered)}}};
}

Seconds draining_until(const ServerView& server) {
  Seconds until = 0;
  for (const auto& [subnet, tally] : server.draining()) until = std::max(until, tally.until);
  return until;
}

std::string_view store_state(const ServerView& server) {
  if (server.is_stalled()) return "stalled";
  return server.is_disk_full() ? "full" : "ok";
}

}  // namespace leasehold::api
