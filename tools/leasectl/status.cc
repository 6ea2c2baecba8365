#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

// The other counts are named by adjectives, messages and reasons, which have no plural.
std::string singular(const std::string& name) {
  if (name == "addresses") return "address";
  return name == "conflicts" ? "conflict" : name;
}

// "12 active, 3 offered"
std::string counts_text(const Json& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts.items()) {
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {}", cell(counts, name), count == 1 ? singular(name) : name));
  }
  return parts.empty() ? "none" : fmt::to_string(fmt::join(parts, ", "));
}

std::string consumer_text(const Json& consumer) {
  std::string text =
      fmt::format("{}: {}, {} behind", cell(consumer, "name"), cell(consumer, "state"),
                  counted(consumer.value("lag", uint64_t{0}), "event"));
  if (cell(consumer, "last-error") == "-") return text;
  return fmt::format("{}; last error at {}: {}", text, cell(consumer, "last-error-time"),
                     cell(consumer, "last-error"));
}

std::string cluster_text(const Json& cluster) {
  const std::string own = fmt::format("{}, as {}: {}", cell(cluster, "name"), cell(cluster, "node"),
                                      cell(cluster, "role"));
  if (cluster.value("in-grace", false))
    return fmt::format("{}; its grace ends at {}", own, cell(cluster, "grace-ends"));
  const bool names_other =
      cell(cluster, "active") != "-" && cluster.at("active") != cluster.at("node");
  return names_other ? fmt::format("{}; {} is active", own, cell(cluster, "active")) : own;
}

bool is_ready(const Json& status) {
  const std::string role = status.value("cluster", Json::object()).value("role", "active");
  return role == "standby" ||
         ((role == "active" || role == "alone") && status.value("serving", false));
}

void add_drift(TextTable& table, const Json& drift) {
  if (drift.is_null()) return;
  const Json& tables = drift.at("tables");
  table.add({"Drift", fmt::format("it differs from {} in {}", cell(drift, "file"),
                                  counted(drift.at("count"), "table"))});
  for (const Json& each : tables) table.add({"", cell(each)});
  if (drift.at("count") != tables.size()) table.add({"", "and more; see `leasectl diff`"});
}

void print_summary(const Json& status) {
  TextTable table({{}, {}});
  table.add({"State", status.value("serving", false) ? "serving" : "not serving"});
  if (status.contains("cluster")) table.add({"Cluster", cluster_text(status["cluster"])});
  table.add({"Version", cell(status, "version")});
  table.add({"Uptime", duration_text(status.value("uptime", uint64_t{0}))});
  table.add({"Workers", cell(status, "workers")});
  table.add({"Configuration", "version " + cell(status, "config-version")});
  add_drift(table, status.value("drift", Json()));
  const Json stored = status.value("store", Json::object());
  table.add({"Store", fmt::format("{}, last event {}, backlog {}", cell(stored, "state"),
                                  cell(stored, "head"), cell(stored, "backlog"))});
  for (const auto& [title, key] : {std::pair{"Leases", "leases"},
                                   {"Observed", "observed"},
                                   {"Received", "received"},
                                   {"Sent", "sent"},
                                   {"Dropped", "drops"}}) {
    table.add({title, counts_text(status.value(key, Json::object()))});
  }
  if (cell(status, "draining-until") != "-")
    table.add({"Draining", "until " + cell(status, "draining-until")});
  for (const Json& period : status.value("probing", Json::array())) {
    table.add({"Probing", fmt::format("each address before it is offered, until {}, because {}",
                                      cell(period, "until"), cell(period, "why"))});
  }
  for (const Json& consumer : status.value("notify", Json::array()))
    table.add({"Consumer", consumer_text(consumer)});
  for (const Json& warning : status.value("warnings", Json::array())) {
    std::istringstream lines(warning.get<std::string>());
    for (std::string title = "Warning", line; std::getline(lines, line); title.clear())
      table.add({title, line});
  }
  table.print();
}

// The columns are whatever the server reports, so a new counter needs no new leasectl.
void print_ports(const Json& ports) {
  if (ports.empty()) return;
  std::vector<std::string> keys;
  std::vector<TextTable::Column> columns;
  for (const auto& [key, value] : ports.front().items()) {
    std::string title = keys.emplace_back(key);
    for (char& letter : title) letter = static_cast<char>(std::toupper(uint8_t(letter)));
    columns.push_back(
        {title, value.is_number() ? TextTable::Align::right : TextTable::Align::left});
  }
  TextTable table(columns);
  for (const Json& port : ports) {
    std::vector<std::string> cells;
    for (const std::string& key : keys) cells.push_back(cell(port, key));
    table.add(cells);
  }
  fmt::print("\n");
  table.print();
}

int run_status(const Invocation& invocation) {
  const Json status = invocation.get("/v1/status");
  if (invocation.json) {
    print_json(status);
  } else {
    print_summary(status);
    print_ports(status.value("ports", Json::array()));
  }
  return is_ready(status) ? exit_done : exit_failed;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the server's state and counters; exit 0 only if it serves or stands by",
          {},
          run_status};
}

}  // namespace leasehold::leasectl
