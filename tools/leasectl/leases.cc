#include "base/address.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/pages.h"

namespace leasehold::leasectl {
namespace {

int run_leases(const Invocation& invocation) {
  const PagedList leases{"/v1/leases",
                         "leases",
                         {{.title = "ADDRESS", .key = "address", .length_key = "prefix-length"},
                          {"MAC", "mac"},
                          {"STATE", "state"},
                          {.title = "ENDS", .key = "ends", .if_null = "never"},
                          {"SUBNET", "subnet"},
                          {"HOST", "host"},
                          {"HOSTNAME", "hostname"}}};
  print_pages(invocation, leases, invocation.arguments);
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
          run_leases};
}

}  // namespace leasehold::leasectl
