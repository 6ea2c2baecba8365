#include "tests/simulator/site.h"

#include <fmt/core.h>

namespace leasehold::test {
namespace {

using Rack = Site::Rack;
constexpr unsigned pools_start = 100;

unsigned number_of(Mac mac) { return mac.octets[5]; }

Range pool_of(const Rack& rack, unsigned number, Family family) {
  const unsigned first =
      pools_start + rack.first + (family == Family::v4 && rack.wide && rack.upper ? 256 : 0);
  return {Site::address(family, number, first),
          Site::address(family, number, first + rack.size - 1)};
}

Prefix delegated_by(unsigned rack) { return prefix(fmt::format("fd7{}::/55", rack)); }

Prefix cidr_of(const Rack& rack, unsigned number, Family family) {
  const uint8_t length4 = rack.wide ? 23 : 24;
  return {Site::address(family, number, 0), family == Family::v4 ? length4 : uint8_t{64}};
}

std::string subnet_text(const Rack& rack, unsigned number, Family family) {
  return fmt::format(
      "[[subnet]]\ncidr = '{}'\nlease-time = {}\nknown-only = {}\n{}[[subnet.pool]]\nrange = "
      "'{}'\n",
      to_string(cidr_of(rack, number, family)), rack.lease_time, rack.known_only,
      rack.link != 0 ? fmt::format("link = 'wire-{}'\n", rack.link) : "",
      to_string(pool_of(rack, number, family)));
}

// The inside of a list, in TOML as in JSON.
std::string quoted(const std::vector<Address>& addresses) {
  std::string list;
  for (const Address address : addresses)
    list += (list.empty() ? "\"" : ", \"") + to_string(address) + '"';
  return list;
}

std::vector<Address> random_addresses(Dice& dice, unsigned machine) {
  std::vector<Address> addresses;
  const unsigned rack = Site::rack_of(dice.one_in(5) ? machine + 1 : machine);
  for (const Family family : {Family::v4, Family::v6}) {
    if (!dice.one_in(3))
      addresses.push_back(Site::address(family, rack, pools_start + dice.below(6)));
  }
  return addresses;
}

}  // namespace

Address Site::address(Family family, unsigned rack, unsigned offset) {
  if (family == Family::v4) return Address::v4(0x0a000000 + 512 * rack + offset);
  return Address(Uint128{0xfd000000 + rack} << 96 | offset);
}

void Site::edit_file(Dice& dice, bool with_links) {
  Rack& rack = racks[dice.below(rack_count)];
  const unsigned number = 1 + dice.below(machine_count);
  switch (dice.below(with_links ? 12 : 9)) {
    case 0: rack.has_v4 = !rack.has_v4 || dice.one_in(2); break;
    case 1: rack.has_v6 = !rack.has_v6 || dice.one_in(2); break;
    case 2: rack.wide = dice.one_in(2), rack.upper = dice.one_in(2); break;
    case 3: rack.first = dice.below(4), rack.size = 1 + dice.below(4); break;
    case 4: rack.delegated_length = std::array{0U, 56U, 57U, 58U}[dice.below(4)]; break;
    case 5: rack.known_only = dice.one_in(3), rack.lease_time = 20 + dice.below(200); break;
    case 6: rack = {}; break;
    case 7:
    case 8:
      if (hosts.contains(number) && hosts[number].stored) break;
      if (hosts.erase(number) == 0) hosts[number] = {false, random_addresses(dice, number)};
      break;
    default: rack.link = dice.below(3);
  }
}

HostChange Site::edit_stored_host(Dice& dice) {
  const unsigned number = 1 + dice.below(machine_count);
  const std::string name = fmt::format("node-{}", number);
  if (dice.one_in(2) && hosts.erase(number) != 0) return {.remove = {name}};
  hosts[number] = {true, random_addresses(dice, number)};
  return {.put = {fmt::format(R"({{"name": "{}", "macs": ["{}"], "addresses": [{}]}})", name,
                              to_string(machine(number)), quoted(hosts[number].addresses))}};
}

std::string Site::file() const {
  std::string text = "[[port]]\ninterface = 'eth0'\n[[subnet]]\ncidr = '192.0.2.0/24'\n";
  for (unsigned number = 0; number < rack_count; ++number) {
    const Rack& rack = racks[number];
    if (rack.has_v4) text += subnet_text(rack, number, Family::v4);
    if (rack.has_v6) text += subnet_text(rack, number, Family::v6);
    if (!rack.has_v6 || rack.delegated_length == 0) continue;
    text += fmt::format("[[subnet.pool]]\nprefix = '{}'\ndelegated-length = {}\n",
                        to_string(delegated_by(number)), rack.delegated_length);
  }
  for (const auto& [number, host] : hosts) {
    if (host.stored) continue;
    text += fmt::format("[[host]]\nname = 'node-{}'\nmacs = ['{}']\naddresses = [{}]\n", number,
                        to_string(machine(number)), quoted(host.addresses));
  }
  return text;
}

bool Site::gives(Mac mac, Prefix leased) const {
  const unsigned machine = number_of(mac);
  const Family family = leased.address.family();
  for (unsigned number = 0; number < rack_count; ++number) {
    const Rack& rack = racks[number];
    if (!(family == Family::v4 ? rack.has_v4 : rack.has_v6)) continue;
    const bool admitted = !rack.known_only || hosts.contains(machine);
    if (delegated_by(number).range().contains(leased.address))
      return admitted && leased.length == rack.delegated_length;
    if (!cidr_of(rack, number, family).range().contains(leased.address)) continue;
    for (const auto& [owner, host] : hosts) {
      if (std::ranges::count(host.addresses, leased.address) != 0) return owner == machine;
    }
    return admitted && pool_of(rack, number, family).contains(leased.address);
  }
  return false;
}

bool Site::may_displace(Mac mac, Prefix leased) const {
  const auto host = hosts.find(number_of(mac));
  return !gives(mac, leased) || (host != hosts.end() && !host->second.addresses.empty());
}

}  // namespace leasehold::test
