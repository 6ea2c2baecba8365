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

std::string use_text(const Json& pool) {
  const Json size = pool.value("size", Json());
  const Json free = pool.value("free", Json());
  if (!size.is_number() || !free.is_number() || size == 0) return "-";
  // Rounded down, so that 100% means full.
  const double used = size.get<double>() - free.get<double>();
  return fmt::format("{}%", static_cast<int>(100 * used / size.get<double>()));
}

void print_table(const Json& pools) {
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
    print_table(answer.at("pools"));
    print_draining(answer.value("draining", Json::array()));
  }
  return exit_done;
}

}  // namespace

Command pools_command() {
  return {"pools", "Show how full each pool is, and what is draining", {}, run_pools};
}

}  // namespace leasehold::leasectl
