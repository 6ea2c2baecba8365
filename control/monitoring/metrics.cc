#include "control/monitoring/metrics.h"

#include <nlohmann/json.hpp>

#include "control/cluster/member.h"
#include "control/events/notifier.h"
#include "control/monitoring/exposition.h"
#include "control/monitoring/health.h"
#include "control/monitoring/pool_use.h"
#include "control/monitoring/readings.h"

namespace leasehold {
namespace {

void write_server(Exposition& out, const Vitals& vitals) {
  out.gauge("build_info", "Always 1; the label tells the release.")
      .sample(1, {{"version", LEASEHOLD_VERSION}});
  out.gauge("start_time_seconds", "When the process started, in Unix time.")
      .sample(vitals.started_unix_s);
  out.gauge("serving", "1 if it answers clients; a standby does not.")
      .sample(vitals.core != nullptr && vitals.core->crew.is_serving());
  out.gauge("ready", "1 if /readyz answers 200.").sample(!why_unready(vitals));
  out.gauge("warnings", "How many warnings `leasectl status` shows.")
      .sample(vitals.warnings.all().size());
  out.gauge("config_version", "The number of the stored configuration.")
      .sample(archive::standing(vitals.store).version);
  out.counter("events_total", "The number of the last stored event.").sample(vitals.store.head());
  out.gauge("store_backlog_changes", "Stored changes that are not yet folded into rows.")
      .sample(vitals.store.backlog());
}

void write_cluster(Exposition& out, const cluster::Member& member) {
  using enum cluster::Role;
  const ClusterConfig& config = member.config();
  const cluster::Role own = member.view().role;
  out.gauge("cluster_role", "1 for this node's role, and 0 for the others.");
  for (const auto role : {active, standby, catching_up, taking_over, unfit, no_quorum}) {
    out.sample(
        role == own,
        {{"cluster_name", config.name}, {"cluster_node", config.node}, {"role", to_string(role)}});
  }
}

void write_messages(Exposition& out, std::span<const MessageCount> messages) {
  for (const auto& [family, type, count] : messages)
    out.sample(count, {{"family", family == Family::v4 ? "ipv4" : "ipv6"}, {"type", type}});
}

void write_reasons(Exposition& out, std::span<const uint64_t> counts) {
  for (size_t reason = 1; reason < drop_count; ++reason)
    out.sample(counts[reason], {{"reason", drop_texts[reason].name}});
}

void write_traffic(Exposition& out, const Traffic& traffic) {
  write_messages(out.counter("messages_received_total", "Sound requests from a known link."),
                 traffic.received);
  out.counter("fast_path_messages_total",
              "Of those, the ones that needed no parser and no writer.");
  out.sample(traffic.fast_path[static_cast<size_t>(Family::v4)], {{"family", "ipv4"}});
  out.sample(traffic.fast_path[static_cast<size_t>(Family::v6)], {{"family", "ipv6"}});
  write_messages(out.counter("messages_sent_total", "Replies."), traffic.sent);
  write_reasons(out.counter("drops_total", "Frames that got no answer."), traffic.drops);
  write_reasons(out.counter("refusals_total", "Requests that were answered, but with no address."),
                traffic.refusals);
  out.counter("handed_over_total", "Frames that one worker passed to another.")
      .sample(traffic.handed_over);
  out.counter("relay_information_omitted_total", "Replies that had no room for option 82.")
      .sample(traffic.relay_information_omitted);
  out.gauge("parked_replies", "Replies that wait for the disk.").sample(traffic.parked);
}

void write_ports(Exposition& out, std::span<const PortReading> ports) {
  const auto write_each = [&](uint64_t PortCounters::* counter) {
    for (const PortReading& port : ports)
      out.sample(port.counters.*counter, {{"port", port.facts.name}});
  };
  out.gauge("port_up", "1 if the port has a link.");
  for (const PortReading& port : ports)
    out.sample(port.up, {{"port", port.facts.name}, {"driver", port.facts.driver_name}});
  out.counter("port_frames_received_total", "Frames from the wire.");
  write_each(&PortCounters::received);
  out.counter("port_frames_sent_total", "Frames to the wire.");
  write_each(&PortCounters::sent);
  out.counter("port_interrupts_total", "Times that the device woke a worker.");
  write_each(&PortCounters::interrupts);
  out.counter("port_frames_lost_total", "Frames lost between the wire and the workers.");
  for (const PortReading& port : ports) {
    for (const auto& [cause, count] : port.losses())
      out.sample(count, {{"port", port.facts.name}, {"cause", cause}});
  }
}

void write_store(Exposition& out, const Committer& committer) {
  const std::string_view own = store_state(committer);
  out.gauge("store_state", "1 for the store's state, and 0 for the others.");
  for (const std::string_view state : store_states) out.sample(state == own, {{"state", state}});
  out.histogram("commit_duration_seconds", "The time of a commit, with its sync and etcd's part.",
                committer.commit_times());
}

void write_leases(Exposition& out, Core& core) {
  out.gauge("leases", "Leases, offers and quarantines.");
  for (const auto& [state, count] : leases_by_state(core.crew))
    out.sample(count, {{"state", state}});

  const Seconds until = draining_until(core);
  out.gauge("draining_end_time_seconds", "When the last draining lease ends; 0 if none drains.");
  until == infinite ? out.sample_infinity()
                    : out.sample(until != 0 ? until - core.clock.skew() : 0);

  const Watch::Counts observed = core.watch.counts();
  out.gauge("observed_addresses", "Addresses in use with no lease to explain it.")
      .sample(observed.observations);
  out.gauge("address_conflicts", "Observed addresses that are leased to another machine.")
      .sample(observed.conflicts);
}

void write_pools(Exposition& out, std::span<const PoolUse> uses) {
  std::vector<std::pair<std::string, std::string>> names;
  out.gauge("pool_size", "The addresses or prefixes of a pool.");
  for (const PoolUse& use : uses) {
    const auto& [subnet, pool] =
        names.emplace_back(to_string(use.subnet->cidr), to_string(use.pool->range));
    out.sample(use.pool->size(), {{"subnet", subnet}, {"pool", pool}});
  }
  out.gauge("pool_addresses", "The addresses or prefixes of a pool, by state.");
  for (size_t index = 0; index < uses.size(); ++index) {
    const auto& [subnet, pool] = names[index];
    for (const auto& [state, count] : uses[index].by_state())
      out.sample(count, {{"subnet", subnet}, {"pool", pool}, {"state", state}});
  }
}

void write_consumers(Exposition& out, const api::Json& consumers) {
  const auto write_each = [&](const char* member) {
    for (const api::Json& each : consumers)
      out.sample(each[member].get<uint64_t>(), {{"consumer", each["name"].get<std::string>()}});
  };
  out.gauge("consumer_lag_events", "Events that a [[notify]] has yet to pass.");
  write_each("lag");
  out.gauge("consumer_failures", "Deliveries that have failed in a row.");
  write_each("failures");
}

}  // namespace

api::Response metrics_response(const Vitals& vitals) {
  Core* const core = vitals.core;
  Exposition out;
  write_server(out, vitals);
  if (vitals.member != nullptr) write_cluster(out, *vitals.member);
  write_traffic(out, core != nullptr ? Traffic(core->crew) : Traffic());
  write_ports(out, read_ports(vitals.runtime, core));
  if (core != nullptr) {
    write_store(out, core->committer);
    write_leases(out, *core);
    write_consumers(out, vitals.notifier->status());
    if (const auto edition = core->publisher.current()) write_pools(out, pool_uses(*edition));
  }
  return {.content_type = std::string(Exposition::content_type), .body = out.take()};
}

}  // namespace leasehold
