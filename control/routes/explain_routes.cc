#include "control/routes/explain_routes.h"

#include <nlohmann/json.hpp>

#include "control/config/toml_sections.h"
#include "control/core/core.h"
#include "control/neighbours/stored_ports.h"
#include "control/rehearsal/explanation.h"
#include "control/routes/change_json.h"
#include "control/routes/decoded_json.h"
#include "control/routes/explain_question.h"
#include "dataplane/leases/lookout.h"
#include "lease-db/ranges.h"

namespace leasehold {
namespace {

using api::Json;

// For one explanation. All but the last few are answered at once.
constexpr size_t max_probes = 256;

void load_link(Rehearsal& rehearsal, const Link& link, const Core& core) {
  std::vector<Range> ranges;
  for (const Family family : {Family::v4, Family::v6}) {
    for (const Subnet* subnet : link.subnets(family))
      for_each_range(*subnet, [&](Range range) { ranges.push_back(range); });
  }
  if (const Address subject = rehearsal.request().subject) ranges.push_back({subject, subject});
  ranges = merged(std::move(ranges));
  core.store.scan_rows(ranges, [&](Seq, Change row) {
    Ledger& ledger = rehearsal.ledger();
    const Slot stored = Slot::from(row);
    ledger.load(stored);
    ledger.load_told_end(stored.address, told_end_of(row));
    if (stored.use == Use::draining)
      ledger.table().find(stored.address)->has_started_over =
          core.watch.has_started_over(stored.address);
    rehearsal.make_room();
    return true;
  });
  Lookout lookout(rehearsal.ledger());
  for (const Notice& observed : core.publisher.observations()) {
    if (rehearsal.snapshot().topology->subnet_or_stray(observed.address).link != &link) continue;
    lookout.restore(observed);
    rehearsal.make_room();
  }
  rehearsal.review_leases();
}

// The probes are real, since only the network can tell what the server would hear.
Notice answer_as_control(const Report& report, const Topology& topology, Core& core) {
  if (report.kind == Report::Kind::wants_relay_data)
    return relay_data_of(core.store, topology.relay_patterns, report.address);
  Notice notice = Rehearsal::silence_to(report);
  if (report.kind == Report::Kind::wants_holder_probe) {
    if (!is_at_holders_port(core.store, report) ||
        core.watch.probe(report.address, report.mac).kind != ProbeResult::Kind::silent)
      notice.kind = Notice::Kind::holder_stays;
    return notice;
  }
  const ProbeResult result = core.watch.probe(report.address, {});
  if (result.kind != ProbeResult::Kind::answered) return notice;
  return {report.address, result.mac, Notice::Kind::answered};
}

// What would keep the decision from reaching the client.
void add_server_state(Explanation& explanation, const Core& core) {
  if (!explanation.reply) return;
  if (core.committer.is_stalled() || core.committer.is_disk_full()) {
    const bool is_stalled = core.committer.is_stalled();
    explanation.add("server",
                    std::string(is_stalled ? "the store is stalled" : "the store's disk is full") +
                        ", so no lease is stored and no ACK leaves",
                    {"server.data-dir"});
    explanation.reason = Drop::none;
    explanation.blame(is_stalled ? Drop::store_stalled : Drop::store_busy);
  } else if (!core.crew.is_serving()) {
    explanation.add("server", "this server answers no clients now; see `leasectl status`");
  }
}

Proposal file_in_force(const Core& core) {
  const uint32_t version = core.configurator.file_version();
  Proposal file{archive::text(core.store, version).value_or("")};
  for (const FileVersion& each : archive::versions(core.store)) {
    if (each.version == version) file.file_name = each.file_name;
  }
  return file;
}

Json step_json(const Explanation::Step& step, const Proposal& config) {
  const auto& [key, table_line, file] = step.setting;
  const unsigned line = file.empty() && table_line != 0
                            ? line_of_key(config.text, table_line, key.substr(key.rfind('.') + 1))
                            : table_line;
  return {{"topic", step.topic},
          {"text", step.text},
          {"key", key.empty() ? Json() : Json(key)},
          {"file", line == 0 ? Json() : Json(file.empty() ? config.file_name : file)},
          {"line", line == 0 ? Json() : Json(line)}};
}

Json explanation_json(const api::Request& request, Core& core, Snapshot snapshot,
                      const Proposal& config) {
  request.allow_only({"mac", "subnet", "relay", "arch", "ipxe", "vendor-class", "circuit-id",
                      "remote-id", "frame", "file"});
  const Question question = question_in(request, snapshot, core);
  const auto rehearsal = std::make_unique<Rehearsal>(std::move(snapshot), core.clock.now());
  rehearsal->ask_control = [&](const Report& report) {
    const bool may_ask =
        report.kind != Report::Kind::wants_probe || rehearsal->questions().size() < max_probes;
    return may_ask ? answer_as_control(report, *rehearsal->snapshot().topology, core)
                   : Rehearsal::silence_to(report);
  };
  Explanation explanation = explain(*rehearsal, {question.frame, question.port},
                                    [&](const Link& link) { load_link(*rehearsal, link, core); });
  add_server_state(explanation, core);
  Json steps = Json::array();
  if (!question.assumption.empty())
    steps.push_back(step_json({"request", question.assumption}, config));
  for (const Explanation::Step& step : explanation.steps) steps.push_back(step_json(step, config));
  const bool has_cause = explanation.reason != Drop::none;
  return {
      {"outcome", explanation.outcome()},
      {"reason", has_cause ? Json(to_string(explanation.reason)) : Json()},
      {"cause", has_cause ? step_json(explanation.steps.at(explanation.cause), config) : Json()},
      {"steps", std::move(steps)},
      {"request", to_json(explanation.request)},
      {"reply", to_json(explanation.reply)}};
}

}  // namespace

// One at a time, since each copies all the leases of a link.
void add_explain_routes(api::Router& router, Core& core) {
  const auto turns = std::make_shared<std::mutex>();
  router.add("GET", "/v1/explain", refusable([&, turns](const api::Request& request) {
               const std::scoped_lock turn(*turns);
               return explanation_json(request, core, core.configurator.edition()->snapshot,
                                       file_in_force(core));
             }));
  router.add("POST", "/v1/explain", refusable([&, turns](const api::Request& request) {
               const std::scoped_lock turn(*turns);
               const Proposal proposal = proposal_in(request);
               return explanation_json(request, core, core.configurator.snapshot_of(proposal),
                                       proposal);
             }));
}

}  // namespace leasehold
