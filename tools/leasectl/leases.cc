#include <nlohmann/json.hpp>

#include "lease-db/address.h"
#include "lease-db/mac.h"
#include "tools/leasectl/command.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

using api::Json;

std::vector<std::string> cells_of(const Json& lease) {
  const std::string ends = lease.at("ends").is_null() ? "never" : cell(lease, "ends");
  return {leased_text(lease),    cell(lease, "mac"),  cell(lease, "state"),   ends,
          cell(lease, "subnet"), cell(lease, "host"), cell(lease, "hostname")};
}

int run(const Invocation& invocation) {
  const Table table(
      {{"ADDRESS"}, {"MAC"}, {"STATE"}, {"ENDS"}, {"SUBNET"}, {"HOST"}, {"HOSTNAME"}});
  print_pages(invocation, "/v1/leases", invocation.arguments, "leases", table, cells_of);
  return exit_done;
}

}  // namespace

Command leases_command() {
  return {"leases",
          "List leases and quarantined addresses",
          {{"--mac", "MAC", "Only this machine's", is_valid<Mac>},
           {"--host", "NAME", "Only this configured host's"},
           {"--subnet", "CIDR", "Only those within this prefix", is_valid<Prefix>},
           {"--state", "STATE", "Only active, draining or declined ones"}},
          run};
}

}  // namespace leasehold::leasectl
