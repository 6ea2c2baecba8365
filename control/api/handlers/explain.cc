#include <fmt/core.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "control/api/handlers/explain_request.h"
#include "control/api/json/change.h"
#include "control/api/json/decoded.h"
#include "control/api/routes.h"
#include "control/explain/setting_lines.h"
#include "control/server/neighbours/stored_ports.h"
#include "control/server/server_view.h"
#include "control/server/versions/config_store.h"
#include "dataplane/leases/conflict_marker.h"

namespace leasehold::api {
namespace {

// For one explanation. All but the last few are answered at once.
constexpr size_t max_probes = 256;

// One at a time, since each copies all the leases of a link.
std::mutex explaining;

void load_link(explain::DryRun& dry_run, const Link& link, const ServerView& server) {
  std::vector<Range> ranges;
  for (const Family family : {Family::v4, Family::v6}) {
    for (const Subnet* subnet : link.subnets(family))
      for_each_range(*subnet, [&](Range range) { ranges.push_back(range); });
  }
  if (const Address key = dry_run.request().subject) ranges.push_back({key, key});
  ranges = merged(std::move(ranges));
  server.store().scan_rows(ranges, [&](Seq, Change row) {
    LeaseManager& lease_manager = dry_run.lease_manager();
    const Slot stored = Slot::from(row);
    lease_manager.load(stored);
    lease_manager.load_told_end(stored.address, told_end_of(row));
    if (stored.use == Use::draining)
      lease_manager.table().find(stored.address)->has_started_over =
          server.neighbours().has_started_over(stored.address);
    dry_run.make_room();
    return true;
  });
  ConflictMarker conflict_marker(dry_run.lease_manager());
  for (const NeighbourUpdate& observed : server.neighbours().marks()) {
    if (dry_run.snapshot().topology->subnet_or_stray(observed.address).link != &link) continue;
    conflict_marker.restore(observed);
    dry_run.make_room();
  }
  dry_run.review_leases();
}

// The probes are real, since only the network can tell what the server would hear.
NeighbourUpdate answer_as_control(const NeighbourReport& report, const Topology& topology,
                                  const ServerView& server) {
  if (report.kind == NeighbourReport::Kind::wants_relay_data)
    return server::relay_data_of(server.store(), topology.relay_patterns, report.address);
  NeighbourUpdate update = explain::DryRun::silence_to(report);
  if (report.kind == NeighbourReport::Kind::wants_holder_probe) {
    if (!server::is_at_holders_port(server.store(), report) ||
        server.neighbours().probe(report.address, report.mac).kind !=
            server::ProbeResult::Kind::silent)
      update.kind = NeighbourUpdate::Kind::holder_stays;
    return update;
  }
  const server::ProbeResult result = server.neighbours().probe(report.address, {});
  if (result.kind != server::ProbeResult::Kind::answered) return update;
  return {report.address, result.mac, NeighbourUpdate::Kind::answered};
}

// What would keep the decision from reaching the client.
void add_server_state(explain::Explanation& explanation, const ServerView& server) {
  if (!explanation.reply) return;
  if (server.is_stalled() || server.is_disk_full()) {
    const bool is_stalled = server.is_stalled();
    explanation.add("server",
                    std::string(is_stalled ? "the store is stalled" : "the store's disk is full") +
                        ", so no lease is stored and no ACK leaves",
                    {"server.data-dir"});
    explanation.reason = Drop::none;
    explanation.blame(is_stalled ? Drop::store_stalled : Drop::store_busy);
  } else if (!server.is_serving()) {
    explanation.add("server", "this server is not answering clients now; see `leasectl status`");
  }
}

// An event tells only the address, and a RELEASE or DECLINE asks for nothing. Which address it is
// does not count, since a dry run knows nothing of open offers.
bool differs(const explain::Explanation& explanation, const server::Decision& real) {
  if (real.stage == Stage::unknown) return false;
  const auto& reply = explanation.reply;
  const bool gives_address = reply && !reply->leases.empty();
  if (gives_address != bool(real.given.address)) return true;
  if (real.is_from_event) return false;
  const std::string_view file = reply && real.boot ? reply->field("boot-file") : "";
  return explanation.reason != real.reason ||
         file != to_printable(real.text(DecisionText::boot_file));
}

// Not all of a request is remembered, and the configuration or the leases may have changed since.
std::string what_it_got(const server::Decision& real) {
  std::string text = "this result differs from that of its real request, which got ";
  text += real.answer ? fmt::format("the answer {}", real.answer_name()) : "no reply";
  if (const Prefix given = real.given; given.address)
    text += " of " + (given.length != 0 ? to_string(given) : to_string(given.address));
  if (const Bytes file = real.text(DecisionText::boot_file); !file.empty())
    text += ", with the boot file " + to_printable(file);
  if (real.reason != Drop::none) text += fmt::format(" ({})", to_string(real.reason));
  return text + "; see `leasectl show`";
}

server::CandidateConfig file_in_force(const ServerView& server) {
  const uint32_t version = server.file_version();
  return {server::config_store::text(server.store(), version).value_or(""),
          server::config_store::file_name(server.store(), version)};
}

void locate_settings(explain::Explanation& explanation, const server::CandidateConfig& config,
                     const LineOrigins& origins) {
  explain::SettingLines lines(config.text);
  for (explain::Explanation::Step& step : explanation.steps) {
    explain::Setting& setting = step.setting = lines.locate(step.setting);
    if (!setting.file.empty()) continue;
    const LineOrigins::Origin origin = origins.of(setting.line);
    setting.file = origin.file.empty() ? config.file_name : origin.file;
    setting.line = origin.line;
  }
}

Json step_json(const explain::Explanation::Step& step) {
  const auto& [key, line, file, option] = step.setting;
  return {{"topic", step.topic},
          {"text", step.text},
          {"key", key.empty() ? Json() : Json(key)},
          {"file", line == 0 ? Json() : Json(file)},
          {"line", line == 0 ? Json() : Json(line)}};
}

Json explanation_json(const HttpRequest& request, const ServerView& server, Snapshot snapshot,
                      const server::CandidateConfig& config) {
  const ExplainRequest asked = explain_request_in(request, snapshot, server);
  const auto dry_run = std::make_unique<explain::DryRun>(std::move(snapshot), server.clock().now());
  dry_run->ask_control = [&](const NeighbourReport& report) {
    const bool may_ask = report.kind != NeighbourReport::Kind::wants_probe ||
                         dry_run->questions().size() < max_probes;
    return may_ask ? answer_as_control(report, *dry_run->snapshot().topology, server)
                   : explain::DryRun::silence_to(report);
  };
  explain::Explanation explanation =
      explain::explain(*dry_run, {asked.frame, asked.port},
                       [&](const Link& link) { load_link(*dry_run, link, server); });
  add_server_state(explanation, server);
  locate_settings(explanation, config, dry_run->snapshot().topology->origins);
  Json steps = Json::array();
  if (!asked.assumption.empty()) steps.push_back(step_json({"request", asked.assumption}));
  if (asked.last && differs(explanation, *asked.last))
    steps.push_back(step_json({"request", what_it_got(*asked.last)}));
  for (const explain::Explanation::Step& step : explanation.steps) steps.push_back(step_json(step));
  const bool has_cause = explanation.reason != Drop::none;
  return {{"outcome", explanation.outcome()},
          {"reason", has_cause ? Json(to_string(explanation.reason)) : Json()},
          {"cause", has_cause ? step_json(explanation.steps.at(explanation.cause)) : Json()},
          {"steps", std::move(steps)},
          {"request", to_json(explanation.request)},
          {"reply", to_json(explanation.reply)}};
}

}  // namespace

HttpResponse explain_in_force(const ServerView& server, const HttpRequest& request) {
  const std::scoped_lock lock(explaining);
  return json_response(
      explanation_json(request, server, server.in_force()->snapshot, file_in_force(server)));
}

HttpResponse explain_candidate(const ServerView& server, const HttpRequest& request) {
  const std::scoped_lock lock(explaining);
  const server::CandidateConfig candidate = candidate_in(request);
  return json_response(explanation_json(request, server, server.snapshot_of(candidate), candidate));
}

}  // namespace leasehold::api
