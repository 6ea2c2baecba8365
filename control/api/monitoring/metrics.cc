#include <nlohmann/json.hpp>

#include "control/api/monitoring/counters.h"
#include "control/api/monitoring/health.h"
#include "control/api/monitoring/pool_use.h"
#include "control/api/monitoring/prometheus_writer.h"
#include "control/api/routes.h"
#include "control/cluster/member.h"
#include "control/server/versions/config_store.h"

namespace leasehold::api {
namespace {

void write_server(PrometheusWriter& out, Process& process, const ServerView* active) {
  out.gauge("build_info", "Always 1; the label names the release.")
      .sample(1, {{"version", LEASEHOLD_VERSION}});
  out.gauge("start_time_seconds", "When the process started, in Unix time.")
      .sample(process.started_unix_s);
  out.gauge("serving", "1 if it answers clients; a standby does not.")
      .sample(active != nullptr && active->is_serving());
  out.gauge("ready", "1 if /readyz answers 200.").sample(!why_unready(process));
  out.gauge("warnings", "How many warnings `leasectl status` shows.")
      .sample(process.warnings().all().size());
  out.gauge("config_version", "The number of the stored configuration.")
      .sample(server::config_store::active_config(process.store()).version);
  out.counter("events_total", "The number of the last stored event.")
      .sample(process.store().head());
  out.gauge("store_backlog_changes",
            "Stored changes that are not yet compacted into the table of leases.")
      .sample(process.store().backlog());
}

void write_cluster(PrometheusWriter& out, const cluster::Member& member, Seconds now) {
  using enum cluster::Role;
  const config::ClusterConfig& config = member.config();
  const cluster::Member::View view = member.view();
  out.gauge("cluster_role", "1 for this node's role, and 0 for the others.");
  for (const auto role : {active, standby, catching_up, taking_over, unfit, no_quorum, alone}) {
    out.sample(
        role == view.role,
        {{"cluster_name", config.name}, {"cluster_node", config.node}, {"role", to_string(role)}});
  }
  out.gauge("cluster_grace_seconds",
            "How long this node goes on serving without a quorum; 0 unless it does.")
      .sample(view.is_in_grace ? remaining(now, view.grace_ends) : 0);
}

void write_pair(PrometheusWriter& out, const config::Config& config, PairShare share) {
  out.gauge("pair_info", "1 in a pair; the labels name it, and this server's share of the pools.");
  if (const auto& pair = config.server.pair) {
    const std::string name = to_string(pair->even) + "+" + to_string(pair->odd);
    out.sample(1, {{"pair", name}, {"share", name_of(share)}});
  }
}

void write_messages(PrometheusWriter& out, std::span<const MessageCount> messages) {
  for (const auto& [family, type, count] : messages)
    out.sample(count, {{"family", family == Family::v4 ? "ipv4" : "ipv6"}, {"type", type}});
}

void write_reasons(PrometheusWriter& out, std::span<const uint64_t> counts) {
  for (size_t reason = 1; reason < drop_count; ++reason)
    out.sample(counts[reason], {{"reason", drop_texts[reason].name}});
}

void write_traffic(PrometheusWriter& out, const TrafficCounters& traffic) {
  write_messages(
      out.counter("messages_received_total", "Well-formed requests from a configured link."),
      traffic.received);
  out.counter("fast_path_messages_total",
              "Requests that were answered from a cached layout and reply template.");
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

void write_ports(PrometheusWriter& out, std::span<const PortStatus> ports) {
  const auto write_each = [&](uint64_t PortCounters::* counter) {
    for (const PortStatus& port : ports)
      out.sample(port.counters.*counter, {{"port", port.facts.name}});
  };
  out.gauge("port_up", "1 if the port has a link.");
  for (const PortStatus& port : ports)
    out.sample(port.up, {{"port", port.facts.name}, {"driver", port.facts.driver_name}});
  out.counter("port_frames_received_total", "Frames received from the network.");
  write_each(&PortCounters::received);
  out.counter("port_frames_sent_total", "Frames sent to the network.");
  write_each(&PortCounters::sent);
  out.counter("port_interrupts_total", "Times that the device woke a worker.");
  write_each(&PortCounters::interrupts);
  out.counter("port_frames_lost_total", "Frames lost between the network and the workers.");
  for (const PortStatus& port : ports) {
    for (const auto& [cause, count] : port.losses())
      out.sample(count, {{"port", port.facts.name}, {"cause", cause}});
  }
}

void write_store(PrometheusWriter& out, const ServerView& server) {
  const std::string_view own = store_state(server);
  out.gauge("store_state", "1 for the store's state, and 0 for the others.");
  for (const std::string_view state : store_states) out.sample(state == own, {{"state", state}});
  out.histogram(
      "commit_duration_seconds",
      "The time to store a batch of changes, including the disk sync and any write to etcd.",
      server.commit_times());
  out.counter("written_behind_total", "Renewals that were acknowledged before etcd had them.");
  out.sample(server.written_behind());
}

void write_leases(PrometheusWriter& out, const ServerView& server) {
  out.gauge("leases", "Leases, offers and quarantines.");
  for (const auto& [state, count] : leases_by_state(server)) out.sample(count, {{"state", state}});

  const Seconds until = draining_until(server);
  out.gauge("draining_end_time_seconds", "When the last draining lease ends; 0 if none drains.");
  until == infinite ? out.sample_infinity()
                    : out.sample(until != 0 ? until - server.clock().skew() : 0);

  const server::NeighbourMonitor::Counts observed = server.neighbours().counts();
  out.gauge("observed_addresses", "Addresses that were seen in use without a lease.")
      .sample(observed.observations);
  out.gauge("address_conflicts", "Observed addresses that are leased to another machine.")
      .sample(observed.conflicts);
}

void write_pools(PrometheusWriter& out, std::span<const PoolUse> uses) {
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

void write_consumers(PrometheusWriter& out, std::span<const services::ConsumerStatus> consumers) {
  out.gauge("consumer_lag_events", "Events that a [[notify]] consumer has not yet delivered.");
  for (const services::ConsumerStatus& each : consumers)
    out.sample(each.lag, {{"consumer", each.name}});
  out.gauge("consumer_failures", "Deliveries that have failed in a row.");
  for (const services::ConsumerStatus& each : consumers)
    out.sample(each.failures, {{"consumer", each.name}});
}

}  // namespace

// Only the active server reports leases, pools and consumers, so a sum over a cluster counts each
// once. To load a standby's view for each scrape would also cost as much as a takeover.
HttpResponse get_metrics(Process& process, const HttpRequest& /*request*/) {
  const std::shared_ptr<const ServerView> active = process.active();
  PrometheusWriter out;
  write_server(out, process, active.get());
  if (const cluster::Member* member = process.cluster())
    write_cluster(out, *member, process.clock().now());
  const std::shared_ptr<const ServerView> serving = process.serving();
  write_traffic(out, serving ? TrafficCounters(*serving) : TrafficCounters());
  write_ports(out, port_statuses(process.runtime(), serving.get()));
  if (active) {
    write_store(out, *active);
    write_leases(out, *active);
    write_consumers(out, process.consumers());
    if (const auto published = active->published()) {
      write_pools(out, pool_uses(*published));
      write_pair(out, *active->config(), published->snapshot.topology->share);
    }
  }
  return {.content_type = std::string(PrometheusWriter::content_type), .body = out.take()};
}

}  // namespace leasehold::api
