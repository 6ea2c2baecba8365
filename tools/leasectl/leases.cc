#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "lease-db/address.h"
#include "lease-db/mac.h"
#include "tools/leasectl/command.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

using api::Json;

constexpr const char* page_size = "20000";

void for_each_page(const Invocation& invocation, const std::function<void(const Json&)>& visit) {
  api::Fields query = invocation.arguments;
  query["limit"] = page_size;
  while (true) {
    const Json page = invocation.get("/v1/leases", query);
    visit(page.at("leases"));
    if (page.at("next").is_null()) return;
    query["after"] = page.at("next").get<std::string>();
  }
}

// One array, with a lease on each line.
void print_array(const Invocation& invocation) {
  bool any = false;
  for_each_page(invocation, [&](const Json& leases) {
    for (const Json& lease : leases) {
      fmt::print("{}\n  {}", std::exchange(any, true) ? ',' : '[', api::to_text(lease));
    }
  });
  fmt::print("{}]\n", any ? '\n' : '[');
}

std::vector<std::string> cells_of(const Json& lease) {
  std::string address = cell(lease, "address");
  if (lease.contains("prefix-length")) address += '/' + cell(lease, "prefix-length");
  const std::string ends = lease.at("ends").is_null() ? "never" : cell(lease, "ends");
  return {address,
          cell(lease, "mac"),
          cell(lease, "state"),
          ends,
          cell(lease, "subnet"),
          cell(lease, "host"),
          cell(lease, "hostname")};
}

void print_table(const Invocation& invocation) {
  Table table({{"ADDRESS"}, {"MAC"}, {"STATE"}, {"ENDS"}, {"SUBNET"}, {"HOST"}, {"HOSTNAME"}});
  for_each_page(invocation, [&](const Json& leases) {
    for (const Json& lease : leases) table.add(cells_of(lease));
    table.print();
  });
}

int run(const Invocation& invocation) {
  invocation.json ? print_array(invocation) : print_table(invocation);
  return exit_done;
}

template <class Value>
bool parses(std::string_view text) {
  return Value::parse(text).has_value();
}

}  // namespace

Command leases_command() {
  return {"leases",
          "List leases and quarantined addresses",
          {{"--mac", "MAC", "Only this machine's", parses<Mac>},
           {"--host", "NAME", "Only this configured host's"},
           {"--subnet", "CIDR", "Only those within this prefix", parses<Prefix>},
           {"--state", "STATE", "Only active, draining or declined ones"}},
          run};
}

}  // namespace leasehold::leasectl
