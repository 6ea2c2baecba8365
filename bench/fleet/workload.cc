#include "bench/fleet/workload.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "base/error.h"

namespace leasehold::bench {
namespace {

constexpr uint32_t largest_pool = 1 << 24;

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

// Each firmware is in one or two of these classes.
constexpr std::string_view classes = R"(
[boot.installer]
http-x64 = "http://{server}/installer/ipxe.efi"

[[class]]
name = "http-boot"
match = { vendor-class = "HTTPClient:*" }
boot = "installer"

[[class]]
name = "ipxe"
match = { user-class = "iPXE" }
options = { log-servers = ["10.0.0.5"], domain-search = ["boot.lab.example"] }

[[class]]
name = "uefi"
match = { arch = "uefi-x64" }
options = { ntp-servers = ["10.0.0.4"], dns-servers = ["10.0.0.6", "fd00::6"] }
)";

// The links take these in turn.
constexpr std::string_view option_sets[] = {
    "domain-name = 'compute.example', domain-search = ['compute.example']",
    "domain-name = 'storage.example', domain-search = ['storage.example'], interface-mtu = 9000",
    "domain-name = 'gpu.example', domain-search = ['gpu.example', 'lab.example']",
    "domain-name = 'edge.example', dns-servers = ['10.0.1.2']"};
constexpr std::string_view option_sets6[] = {
    "domain-search = ['compute.example']", "domain-search = ['storage.example']",
    "domain-search = ['gpu.example', 'lab.example']", "dns-servers = ['fd00::1:2']"};

std::string options_of(const Workload& workload, uint32_t link, Address relay) {
  const size_t set = link % std::size(option_sets);
  if (workload.family == Family::v6) return std::string(workload.varied ? option_sets6[set] : "");
  const std::string routers = fmt::format("routers = ['{}']", to_string(relay));
  return workload.varied ? fmt::format("{}, {}", routers, option_sets[set]) : routers;
}

uint32_t count_in(std::string_view word, uint32_t least) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), count);
  if (error == std::errc() && end == word.end() && count >= least) return count;
  throw Error(fmt::format("\"{}\" is no count of {} or more", word, least));
}

}  // namespace

Workload Workload::parse(std::span<char*> words) {
  const std::string_view version = words[0], fleet = words[4];
  if (version != "4" && version != "6") throw Error("the family is 4 or 6");
  if (fleet != "plain" && fleet != "varied") throw Error("the fleet is plain or varied");
  return {version == "4" ? Family::v4 : Family::v6, count_in(words[1], 1), count_in(words[2], 0),
          count_in(words[3], 1), fleet == "varied"};
}

storm::LoadPlan Workload::plan() const {
  const bool v4 = family == Family::v4;
  const auto host_bits = static_cast<uint8_t>(std::bit_width(leases / links + hosts / links + 8));
  return {.family = family,
          .shape = varied ? storm::ClientType::varied : storm::ClientType::mixed,
          .clients = leases,
          .links = links,
          .first_subnet =
              v4 ? Prefix{ip("10.64.0.0"), uint8_t(32 - host_bits)} : Prefix{ip("fd00:1::"), 64},
          .server = ip(v4 ? "10.0.0.1" : "fd00::1"),
          .relay_mac = {{2, 0, 0, 0, 0, 2}},
          .turns = leases};
}

// A link has its relay first, then its reserved addresses, then its pool.
std::string Workload::config() const {
  const storm::LoadPlan fleet = plan();
  std::string text(common_tables);
  if (varied) text += classes;
  for (uint32_t link = 0; link < links; ++link) {
    const Address relay = fleet.relay_of(link);
    const Range range = Prefix{relay, fleet.first_subnet.length}.range();
    text += fmt::format("[[subnet]]\ncidr = '{}'\nlease-time = '1h'\nprobe = false\n",
                        to_string(Prefix{range.first, fleet.first_subnet.length}));
    if (const std::string options = options_of(*this, link, relay); !options.empty())
      text += fmt::format("options = {{ {} }}\n", options);
    const Address last = std::min(range.last, plus(range.first, largest_pool - 1));
    const Range pool{plus(relay, hosts / links + 2), Address(last.bits() - 1)};
    text += fmt::format("[[subnet.pool]]\nrange = \"{}\"\n", to_string(pool));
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
