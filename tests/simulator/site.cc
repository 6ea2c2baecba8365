#include "tests/simulator/site.h"

#include <fmt/core.h>

namespace leasehold::test {
namespace {

using Rack = Site::Rack;
constexpr unsigned pools_start = Site::pools_start;

unsigned number_of(Mac mac) { return mac.octets[5]; }
unsigned next_in_rack(unsigned machine) {
  return (machine + Site::rack_count - 1) % Site::machine_count + 1;
}

Address router_of(unsigned rack) { return Site::address(Family::v4, rack, pools_start + 4); }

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
      "[[subnet]]\ncidr = '{}'\nlease-time = {}\nknown-only = {}\n{}{}[[subnet.pool]]\nrange = "
      "'{}'\n",
      to_string(cidr_of(rack, number, family)), rack.lease_time, rack.known_only,
      rack.link != 0 ? fmt::format("link = 'wire-{}'\n", rack.link) : "",
      family == Family::v4 ? fmt::format("options.routers = '{}'\n", to_string(router_of(number)))
                           : "",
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

Address Site::relay(Family family, unsigned rack) const {
  return address(family, rack, has_links || rack != rack_count - 1 ? 1 : pools_start + 2);
}

void Site::edit_file(Dice& dice) {
  Rack& rack = racks[dice.below(rack_count)];
  const unsigned number = 1 + dice.below(machine_count);
  switch (dice.below(has_links ? 15 : 12)) {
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
      if (hosts.erase(number) != 0) break;
      hosts[number] = {false, random_addresses(dice, number),
                       fmt::format("slot-{}", ++hosts_named)};
      break;
    case 9:
    case 10:
      if (!hosts.empty()) replace_board(std::next(hosts.begin(), dice.below(hosts.size()))->first);
      break;
    case 11: trade_addresses(number); break;
    default: rack.link = dice.below(3);
  }
}

bool Site::reserve(unsigned machine, Address address) {
  for (const unsigned each : {machine, next_in_rack(machine)}) {
    if (hosts.contains(each) && hosts[each].stored) return false;
  }
  hosts.erase(next_in_rack(machine));
  hosts[machine] = {false, {address}, fmt::format("slot-{}", ++hosts_named)};
  return true;
}

void Site::replace_board(unsigned machine) {
  if (hosts[machine].stored || hosts.contains(next_in_rack(machine))) return;
  hosts[next_in_rack(machine)] = hosts.extract(machine).mapped();
}

void Site::trade_addresses(unsigned machine) {
  const auto one = hosts.find(machine);
  const auto other = hosts.find(next_in_rack(machine));
  if (one != hosts.end() && other != hosts.end() && !one->second.stored && !other->second.stored)
    std::swap(one->second.addresses, other->second.addresses);
}

server::HostChange Site::edit_stored_host(Dice& dice) {
  const unsigned number = 1 + dice.below(machine_count);
  const std::string name = fmt::format("node-{}", number);
  if (dice.one_in(2) && hosts.erase(number) != 0) return {.remove = {name}};
  hosts[number] = {true, random_addresses(dice, number), name};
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
    text += fmt::format("[[host]]\nname = '{}'\nmacs = ['{}']\naddresses = [{}]\n", host.name,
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
    if (leased.address == router_of(number) || leased.address == relay(family, number))
      return false;
    for (const auto& [owner, host] : hosts) {
      if (std::ranges::count(host.addresses, leased.address) != 0) return owner == machine;
    }
    return admitted && pool_of(rack, number, family).contains(leased.address);
  }
  return false;
}

bool Site::reserves(Address address) const {
  return std::ranges::any_of(hosts, [&](const auto& host) {
    return std::ranges::count(host.second.addresses, address) != 0;
  });
}

bool Site::may_displace(Mac mac, Prefix leased) const {
  const auto host = hosts.find(number_of(mac));
  return !gives(mac, leased) || (host != hosts.end() && !host->second.addresses.empty());
}

}  // namespace leasehold::test
