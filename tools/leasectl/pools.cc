#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

std::string range_text(const Json& pool) {
  if (cell(pool, "delegated-length") == "-") return cell(pool, "range");
  return fmt::format("{} in /{}", cell(pool, "range"), cell(pool, "delegated-length"));
}

// Rounded down, so that 100% means all.
std::string percent_text(double part, double whole) {
  return fmt::format("{}%", static_cast<int>(100 * part / whole));
}

std::string use_text(const Json& pool) {
  const Json size = pool.value("size", Json());
  const Json free = pool.value("free", Json());
  if (!size.is_number() || !free.is_number() || size == 0) return "-";
  return percent_text(size.get<double>() - free.get<double>(), size);
}

void print_pools(const Json& pools) {
  constexpr auto right = TextTable::Align::right;
  TextTable table({{"SUBNET"},
                   {"LINK"},
                   {"RANGE"},
                   {"SIZE", right},
                   {"LEASED", right},
                   {"OFFERED", right},
                   {"DECLINED", right},
                   {"OBSERVED", right},
                   {"FREE", right},
                   {"USED", right}});
  for (const Json& pool : pools) {
    table.add({cell(pool, "subnet"), cell(pool, "link"), range_text(pool), cell(pool, "size"),
               cell(pool, "leased"), cell(pool, "offered"), cell(pool, "declined"),
               cell(pool, "observed"), cell(pool, "free"), use_text(pool)});
  }
  table.print();
  uint64_t withheld = 0;
  for (const Json& pool : pools) withheld += pool.value("withheld", uint64_t{0});
  if (withheld != 0)
    fmt::print("Withheld for other nodes: {}. See `leasectl cluster status`.\n", cell(withheld));
  if (pools.empty() || !pools.front().contains("share")) return;
  fmt::print(
      "This is the {} server of a pair, and these are its shares. FREE must cover what the other "
      "has LEASED.\n",
      cell(pools.front(), "share"));
}

void print_reservations(const Json& reservations) {
  constexpr auto right = TextTable::Align::right;
  TextTable table(
      {{"RESERVED IN"}, {"LINK"}, {"RESERVED", right}, {"LEASED", right}, {"USED", right}});
  for (const Json& each : reservations) {
    table.add({cell(each, "subnet"), cell(each, "link"), cell(each, "reserved"),
               cell(each, "leased"), percent_text(each.at("leased"), each.at("reserved"))});
  }
  table.print();
}

void print_draining(const Json& draining) {
  if (draining.empty()) return;
  TextTable table({{"DRAINING IN"}, {"RANGE"}, {"LEASES", TextTable::Align::right}, {"UNTIL"}});
  for (const Json& each : draining) {
    const std::string subnet =
        each.at("subnet").is_null()
            ? "no subnet"
            : cell(each, "subnet") + (each.at("retired") ? " (removed)" : "");
    table.add({subnet, cell(each, "range"), cell(each, "leases"),
               each.at("until").is_null() ? "never" : cell(each, "until")});
  }
  fmt::print("\n");
  table.print();
}

int run_pools(const Invocation& invocation) {
  const Json answer = invocation.get("/v1/pools");
  if (invocation.json) {
    print_json(answer);
  } else {
    const Json reservations = answer.value("reservations", Json::array());
    const bool has_only_reservations = answer.at("pools").empty() && !reservations.empty();
    if (!has_only_reservations) print_pools(answer.at("pools"));
    if (!has_only_reservations && !reservations.empty()) fmt::print("\n");
    if (!reservations.empty()) print_reservations(reservations);
    print_draining(answer.value("draining", Json::array()));
  }
  return exit_done;
}

}  // namespace

Command pools_command() {
  return {"pools", "Show the use of pools and reservations, and what is draining", {}, run_pools};
}

}  // namespace leasehold::leasectl
