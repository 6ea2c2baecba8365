#include "bench/fleet/workload.h"

#include <fmt/core.h>

#include <bit>

namespace leasehold::bench {
namespace {

Address ip(std::string_view text) { return Address::parse(text).value(); }

Address plus(Address address, Uint128 offset) { return Address(address.bits() + offset); }

constexpr std::string_view common_tables = R"(
[options]
dns-servers = ["10.0.0.2", "10.0.0.3", "fd00::2"]
domain-search = ["lab.example"]

[boot.default]
bios = "undionly.kpxe"
uefi-x64 = "ipxe.efi"
http-x64 = "http://{server}/ipxe.efi"
ipxe = "http://{server}/boot.ipxe?mac={mac}"
)";

}  // namespace

storm::Plan Workload::plan() const {
  const bool v4 = family == Family::v4;
  const auto host_bits = static_cast<uint8_t>(std::bit_width(leases / links + hosts / links + 8));
  return {.family = family,
          .shape = storm::Shape::mixed,
          .clients = leases,
          .links = links,
          .first_subnet =
              v4 ? Prefix{ip("10.128.0.0"), uint8_t(32 - host_bits)} : Prefix{ip("fd00:1::"), 64},
          .server = ip(v4 ? "10.0.0.1" : "fd00::1"),
          .relay_mac = {{2, 0, 0, 0, 0, 2}},
          .turns = leases};
}

// A link has its relay first, then its reserved addresses, then its pool.
std::string Workload::config() const {
  const storm::Plan fleet = plan();
  std::string text(common_tables);
  for (uint32_t link = 0; link < links; ++link) {
    const Address relay = fleet.relay_of(link);
    const Range range = Prefix{relay, fleet.first_subnet.length}.range();
    text += fmt::format("[[subnet]]\ncidr = '{}'\nlease-time = '1h'\n",
                        to_string(Prefix{range.first, fleet.first_subnet.length}));
    if (family == Family::v4)
      text += fmt::format("options = {{ routers = ['{}'] }}\n", to_string(relay));
    const Range pool{plus(relay, hosts / links + 2), Address(range.last.bits() - 1)};
    text += fmt::format("[[subnet.pool]]\nrange = '{}'\n", to_string(pool));
  }
  for (uint32_t host = 0; host < hosts; ++host) {
    text += fmt::format("[[host]]\nname = 'node-{}'\nmacs = ['{}']\naddresses = ['{}']\n", host,
                        to_string(fleet.mac_of(host)),
                        to_string(plus(fleet.relay_of(fleet.link_of(host)), 1 + host / links)));
  }
  return text;
}

Network server_network() {
  return {{{.mac = server_mac, .addresses = {{ip("10.0.0.1"), 24}, {ip("fd00::1"), 64}}}},
          {ip("10.0.0.1"), ip("fd00::1")}};
}

}  // namespace leasehold::bench
