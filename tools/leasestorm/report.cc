#include "tools/leasestorm/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace leasehold::storm {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::pair<const char*, double> percentiles[] = {
    {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}};

double seconds(Time time) { return std::chrono::duration<double>(time).count(); }
double milliseconds(Time time) { return std::chrono::duration<double, std::milli>(time).count(); }
double ratio(uint64_t part, double whole) {
  return whole > 0 ? static_cast<double>(part) / whole : 0;
}
double rate(const RunResult& outcome) {
  return ratio(outcome.completed_in_time, seconds(outcome.measured));
}
double loss(const RunCounters& tally) {
  return ratio(tally.lost, static_cast<double>(tally.started));
}

std::string latency_line(std::string_view name, const LatencyHistogram& latency) {
  if (latency.count() == 0) return "";
  std::string line = fmt::format("{:<10}", name);
  for (const auto& [label, share] : percentiles) {
    line += fmt::format("  {} {:.3f}", label, milliseconds(latency.percentile(share)));
  }
  return line + " ms\n";
}

std::string violation_lines(const RunCounters& tally) {
  if (tally.violation_count() == 0) return "violations  none\n";
  std::string text = "violations";
  for (size_t i = 0; i < violation_names.size(); ++i) {
    if (tally.violations[i] != 0)
      text += fmt::format("  {} {}", tally.violations[i], violation_names[i]);
  }
  for (const std::string& example : tally.first_violations) text += "\n  " + example;
  return text + "\n";
}

Json latency_json(const LatencyHistogram& latency) {
  Json json;
  if (latency.count() == 0) return json;
  for (const auto& [label, share] : percentiles)
    json[label] = milliseconds(latency.percentile(share));
  return json;
}

}  // namespace

std::string progress_line(const RunCounters& tally, Time now) {
  return fmt::format("{:.1f} s  {} completed  {:.0f}/s  {} refused  {} lost  {} violations",
                     seconds(now), tally.completed, ratio(tally.completed, seconds(now)),
                     tally.refused, tally.lost, tally.violation_count());
}

std::string to_text(const RunResult& outcome) {
  const RunCounters& tally = outcome.tally;
  return fmt::format("rate        {:.0f} exchanges a second over {:.2f} s\n", rate(outcome),
                     seconds(outcome.measured)) +
         fmt::format("exchanges   {} completed, {} refused, {} lost ({:.2f}%), {} unfinished\n",
                     tally.completed, tally.refused, tally.lost, 100 * loss(tally),
                     tally.under_way()) +
         fmt::format("messages    {} sent ({} again), {} received ({} late)\n", tally.sent,
                     tally.retransmitted, tally.received, tally.late) +
         latency_line("OFFER", tally.offer_latency) + latency_line("ACK", tally.ack_latency) +
         fmt::format("generator   {:.0f}% of a core, {} frames dropped\n", 100 * outcome.cpu_share,
                     outcome.dropped_locally) +
         violation_lines(tally);
}

std::string to_json(const RunResult& outcome) {
  const RunCounters& tally = outcome.tally;
  Json json;
  json["seconds"] = seconds(outcome.measured);
  json["rate"] = rate(outcome);
  json["started"] = tally.started;
  json["completed"] = tally.completed;
  json["refused"] = tally.refused;
  json["lost"] = tally.lost;
  json["unfinished"] = tally.under_way();
  json["loss"] = loss(tally);
  json["offers"] = tally.offer_latency.count();
  json["leases"] = tally.leases;
  json["renewals"] = tally.renewals;
  json["sent"] = tally.sent;
  json["retransmitted"] = tally.retransmitted;
  json["received"] = tally.received;
  json["late"] = tally.late;
  json["offer-latency-ms"] = latency_json(tally.offer_latency);
  json["ack-latency-ms"] = latency_json(tally.ack_latency);
  json["generator-cpu"] = outcome.cpu_share;
  json["generator-drops"] = outcome.dropped_locally;
  json["violations"] = tally.violation_count();
  for (size_t i = 0; i < violation_names.size(); ++i) {
    json["violations-by-kind"][violation_names[i]] = tally.violations[i];
  }
  json["first-violations"] = tally.first_violations;
  return json.dump(2) + "\n";
}

}  // namespace leasehold::storm
