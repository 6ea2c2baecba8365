#include "tests/dataplane/properties/fleet.h"

#include <fmt/core.h>

namespace leasehold::test {
namespace {

constexpr uint32_t machines = 48;
constexpr uint32_t links = 4;  // on the port, on its VLAN, and two behind relays

// A machine's transaction ids end with its number, by which its replies are known.
constexpr uint32_t number_in(uint32_t xid) { return xid & 0xff; }

enum class Kind : uint8_t { bios, uefi, http, ipxe, two_architectures, named, with_fqdn, count_ };

Kind kind_of(uint32_t number, Dice& dice) {
  return Kind((number / links + (dice.one_in(8) ? 1 : 0)) % static_cast<unsigned>(Kind::count_));
}

std::string vendor_of(Kind kind) {
  return kind == Kind::http ? "HTTPClient:Arch:00016" : "PXEClient:Arch:00007";
}

Buffer architectures_of(Kind kind) {
  if (kind == Kind::two_architectures) return join({be16(11), be16(7)});
  return be16(kind == Kind::bios ? 0 : kind == Kind::http ? 16 : 7);
}

Buffer name_of(uint32_t number) { return text(fmt::format("n{}", number)); }

Buffer labels_of(uint32_t number) {
  return join({{static_cast<uint8_t>(name_of(number).size())}, name_of(number), text("\3lab")});
}

// Two links have the same sizes of values, and two have others.
std::string options_of(uint32_t link, Dice& dice) {
  std::string options = fmt::format("domain-search = ['{}.example'], dns-servers = ['10.9.{}.1']",
                                    link < 2 ? "east" : "west", link);
  if (dice.one_in(2)) options += fmt::format(", ntp-servers = ['10.9.{}.2']", link);
  if (dice.one_in(3)) options += ", root-path = { value = '/{name}/{address}', always = true }";
  if (dice.one_in(3)) {
    options += fmt::format(", 249 = {{ value = ['0.0.0.0/{} via 10.9.0.1'], always = true }}",
                           dice.below(2));
  }
  if (dice.one_in(6)) {
    options += fmt::format(", 224 = {{ type = 'text', value = '{}', always = true }}",
                           std::string(200 + 50 * dice.below(3), static_cast<char>('a' + link)));
  }
  return options;
}

}  // namespace

Network RandomFleet::network() {
  Network network = default_network();
  network.interfaces.push_back(
      {.name = "eth0.7",
       .vlan = 7,
       .mtu = 1280,
       .mac = server_mac,
       .addresses = {prefix("10.1.0.1/24"), prefix("fd01::1/64"), prefix("fe80::1/64")}});
  return network;
}

std::string RandomFleet::config() {
  const auto flag = [&](std::string_view key) {
    return fmt::format("{} = {}\n", key, dice_.one_in(4));
  };
  std::string text = fmt::format(
      "[limits]\nclient-rate = {}\n"
      "[boot.default]\nbios = 'b{}.kpxe'\nuefi-x64 = 'u.efi'\nhttp-x64 = '{{name}}.efi'\n"
      "ipxe = 'http://{{server}}/{{mac}}'\n{}"
      "[boot.other]\nuefi-x64 = '{}'\nserver = ['10.9.0.9', 'fd09::9']\n",
      dice_.one_in(8) ? 2 : 0, dice_.below(3), dice_.one_in(2) ? "firmware-lease-time = 90\n" : "",
      std::string(1 + dice_.below(150), 'o'));
  const std::array matches{"vendor-class = 'HTTP*'",
                           "user-class = 'iPXE'",
                           "arch = 'uefi-x64'",
                           "circuit-id = 'swp1*'",
                           "option = { 12 = 'n2*' }",
                           "relay = ['10.2.0.0/16', 'fd02::/16']",
                           "subnet = ['10.1.0.0/24', 'fd03::/64']"};
  const std::array effects{"boot = 'other'", "lease-time = 120", "ignore = true",
                           "options = { dns-servers = ['10.9.0.3', 'fd09::3'] }",
                           "options = { dns-servers = ['10.9.0.4', 'fd09::4'] }"};
  const unsigned classes = dice_.below(4);
  for (unsigned i = 0; i < classes; ++i) {
    text += fmt::format("[[class]]\nname = 'c{}'\nmatch = {{ {} }}\n{}\n", i, dice_.among(matches),
                        dice_.among(effects));
  }
  for (uint32_t link = 0; link < links; ++link) {
    const unsigned first = 100 + 4 * dice_.below(2);
    const std::string common = flag("rapid-commit") +
                               (dice_.one_in(6) ? "identify-by = 'client-id'\n" : "") +
                               (dice_.one_in(6) ? "boot = 'other'\n" : "") +
                               fmt::format("lease-time = {}\n", 300 * (1 + dice_.below(2)));
    const std::string pool =
        flag("known-only") + (classes != 0 && dice_.one_in(8) ? "classes = ['c0']\n" : "");
    text += fmt::format(
        "[[subnet]]\ncidr = '10.{0}.0.0/24'\n{1}{2}options = {{ routers = ['10.{0}.0.{3}'], {4} "
        "}}\n"
        "[[subnet.pool]]\nrange = '10.{0}.0.{5}-10.{0}.0.115'\n{6}"
        "[[subnet]]\ncidr = 'fd0{0}::/64'\n{1}options = {{ domain-search = ['l{0}.example'] }}\n"
        "[[subnet.pool]]\nrange = 'fd0{0}::{5}-fd0{0}::115'\n{6}"
        "[[subnet.pool]]\nprefix = 'fd1{0}::/52'\ndelegated-length = 56\n",
        link, common, flag("bootp") + flag("subnet-selection"), dice_.one_in(8) ? 105 : 254,
        options_of(link, dice_), first, pool);
  }
  return text;
}

// Its address may be one that another machine has from the pool.
std::string RandomFleet::host() {
  const uint32_t number = dice_.below(12);
  const uint32_t last = number / links + (dice_.one_in(2) ? 10 : 104);
  const std::array extras{"", R"(, "boot": "other")", R"(, "boot": "disk")",
                          R"(, "lease-time": 60)"};
  return fmt::format(
      R"({{"name": "h{0}", "macs": ["{1}"], "addresses": ["10.{2}.0.{3}", "fd0{2}::{3}"], )"
      R"("options": {{"dns-servers": ["10.8.0.{4}", "fd08::{4}"]}}{5}}})",
      number, to_string(machine(number + 1)), number % links, last, 1 + dice_.below(9),
      dice_.among(extras));
}

std::string RandomFleet::tagged_options() {
  return fmt::format("tag:known,67,known-{0}.efi\ntag:c0,255,10.7.0.{0}\ntag:ipxe,6,10.7.1.{0}\n",
                     1 + dice_.below(9));
}

Buffer RandomFleet::request() {
  const uint32_t number = dice_.below(machines);
  Packet packet = dice_.one_in(2) ? request4(number) : request6(number);
  if (number % links == 1) packet.vlan = 7;
  return dice_.one_in(4) ? damaged(std::move(packet)) : packet.frame();
}

Packet RandomFleet::request4(uint32_t number) {
  const uint32_t link = number % links;
  const Kind kind = kind_of(number, dice_);
  Machine4 machine(number + 1);
  machine.address =
      addresses4_.try_emplace(number, Address::v4(0x0a000064 | link << 16)).first->second;
  machine.server_id = ip(link == 1 ? "10.1.0.1" : "10.0.0.1");
  machine.options = {{option4::parameter_list, {1, 3, 6, 12, 42, 67, 119}}};
  if (kind < Kind::named) {
    machine.options.push_back({option4::vendor_class, text(vendor_of(kind))});
    machine.options.push_back({option4::architecture, architectures_of(kind)});
    machine.options.push_back({option4::machine_id, join({Buffer(11), wire(machine.mac)})});
  } else if (kind == Kind::named) {
    machine.options.push_back({option4::hostname, name_of(number)});
  } else {
    machine.options.push_back({option4::fqdn, join({{4, 0, 0}, labels_of(number)})});
    machine.options.push_back({option4::rapid_commit, {}});
  }
  if (kind == Kind::ipxe) machine.options.push_back({option4::user_class, text("iPXE")});
  if (kind >= Kind::ipxe)
    machine.options.push_back({option4::client_id, join({{1}, wire(machine.mac)})});
  if (link >= 2) machine.relay = Address::v4(0x0a000001 | link << 16);

  const Request4 selecting = machine.init_reboot(machine.address).with(54, machine.server_id);
  Request4 request = dice_.among(std::array{
      machine.discover(), machine.discover(), selecting, selecting, machine.renewing(),
      dice_.among(std::array{machine.init_reboot(machine.address), machine.rebinding(),
                             machine.releasing(), machine.declining(),
                             machine.message(Type4::bootp), machine.message(Type4::inform)})});
  if (request.giaddr) {
    request = request.with(option4::relay_information,
                           join({tlv(1, text(fmt::format("swp{}", number))), tlv(2, be32(link))}));
  }
  if (dice_.one_in(16)) request.headers.to.port = udp_port::boot_service;
  if (dice_.one_in(4)) request = request.with_broadcast_flag();
  request.xid = dice_.below(1 << 16) << 8 | number;
  return {request.headers, request.payload()};
}

Packet RandomFleet::request6(uint32_t number) {
  const uint32_t link = number % links;
  const Kind kind = kind_of(number, dice_);
  Machine6 machine(number + 1, kind < Kind::ipxe ? duid_uuid(number) : Buffer());
  if (link >= 2) {
    machine.relay = Relay6{ip(fmt::format("fd0{}::1", link)),
                           eui64_link_local(machine.mac),
                           {{option6::interface_id, text(fmt::format("swp{}", number))}}};
    if (link == 3)
      machine.relay->options.push_back(
          {option6::client_link_layer, join({be16(1), wire(machine.mac)})});
  }
  std::vector<Ia6> fresh{ia_na(number)};
  if (kind == Kind::named) fresh.push_back(ia_pd(number));
  if (kind == Kind::with_fqdn) fresh.push_back(ia_na(0));
  const Type6 type = dice_.among(
      std::array{Type6::solicit, Type6::solicit, Type6::request, Type6::request, Type6::renew,
                 dice_.among(std::array{Type6::rebind, Type6::confirm, Type6::release,
                                        Type6::decline, Type6::information_request})});
  std::vector<Ia6> ias =
      type == Type6::solicit ? fresh : ias_.try_emplace(number, fresh).first->second;
  if (type == Type6::information_request) ias.clear();

  Dhcp6 request = machine.message_to(server_duid(), type, ias)
                      .with(option6::option_request, join({be16(23), be16(24)}));
  if (kind < Kind::named) {
    const Buffer vendor = text(vendor_of(kind));
    request = request.with(option6::vendor_class, join({be32(343), be16(vendor.size()), vendor}))
                  .with(option6::architectures, architectures_of(kind));
  }
  if (kind == Kind::ipxe)
    request = request.with(option6::user_class, join({be16(4), text("iPXE")}));
  if (kind == Kind::with_fqdn)
    request = request.with(option6::fqdn, join({{0}, labels_of(number)})).with(14, {});
  request.xid = dice_.below(1 << 16) << 8 | number;
  return {request.headers, request.payload()};
}

// Half of the damage is of a few kinds, so that it recurs and its shapes are learnt too.
Buffer RandomFleet::damaged(Packet packet) {
  Dice harm(dice_.below(dice_.one_in(2) ? 6 : 1 << 30));
  const auto spoil = [&](std::span<uint8_t> bytes) {
    uint8_t& byte = bytes[harm.below(bytes.size())];
    byte = harm.one_in(2) ? byte ^ 1 << harm.below(8) : byte + harm.below(5) - 2;
  };
  const size_t options = packet.family() == Family::v4 ? bootp::cookie : 0;
  const unsigned where = harm.below(8);
  if (where < 5) spoil(std::span(packet.payload).subspan(options));
  if (where == 5)
    spoil(std::span(packet.payload).first(std::min<size_t>(44, packet.payload.size())));
  if (where == 6) packet.payload.resize(packet.payload.size() + harm.below(9) - 6);
  Buffer frame = packet.frame();
  if (where == 7) spoil(std::span(frame).first(frame.size() - packet.payload.size()));
  return frame;
}

void RandomFleet::hear(Bytes reply) {
  const Packet packet = Packet::read(reply);
  if (packet.family() == Family::v4) {
    const Reply4 four(reply);
    if (four.yiaddr()) addresses4_[number_in(four.xid())] = four.yiaddr();
    return;
  }
  const Dhcp6 six = Dhcp6::read(packet, Type6::relay_reply);
  std::vector<Ia6> ias = six.ias();
  for (Ia6& ia : ias) ia.status.reset();
  if (!ias.empty()) ias_[number_in(six.xid)] = std::move(ias);
}

}  // namespace leasehold::test
