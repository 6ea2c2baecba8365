// Replays the requests of real firmware, clients and relays. The captures are not part of the
// project. Each holds one machine, and gets a server that stands in for the one that it talked to.

#include <gtest/gtest.h>
#include <pcap/pcap.h>

#include <filesystem>
#include <set>

#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

// A captured frame to a server's port, as far as the expectations need it.
struct Captured : Packet {
  Buffer bytes;
  size_t number = 0;

  Address field4(size_t offset) const {
    const uint32_t value = load_be32(&payload.at(offset));
    return value != 0 ? Address::v4(value) : Address();
  }
  // Where the option's value begins, or 0.
  size_t find4(uint8_t code) const {
    if (load_be32(&payload.at(236)) != 0x63825363) return 0;
    for (size_t at = 240; at + 1 < payload.size() && payload[at] != 255;) {
      if (payload[at] == code) return at + 2;
      at += payload[at] == 0 ? 1 : 2 + payload[at + 1];
    }
    return 0;
  }
  Address address4(uint8_t code) const {
    return find4(code) != 0 ? field4(find4(code)) : Address();
  }
  Type4 type4() const { return Type4{find4(53) != 0 ? payload[find4(53)] : uint8_t{0}}; }
  Address ciaddr() const { return field4(12); }
  Address giaddr() const { return field4(24); }
  Address subject4() const { return ciaddr() ? ciaddr() : address4(50); }
  // RFC 1122 §3.2.1.3: no host has an address in 0.0.0.0/8.
  static bool is_impossible(Address address) { return address && address.as_v4() >> 24 == 0; }
  bool is_served4() const {
    return (to.port == 67 || to.port == 4011) && type4() != Type4::bootp &&
           type4() <= Type4::inform;
  }
  Dhcp6 v6() const { return Dhcp6::read(*this, Type6::relay_forward); }
};

std::vector<Captured> read_requests(const std::string& path) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  const std::unique_ptr<pcap_t, decltype(&pcap_close)> file(
      pcap_open_offline(path.c_str(), error.data()), pcap_close);
  if (!file) throw Error(error.data());
  std::vector<Captured> requests;
  pcap_pkthdr* header = nullptr;
  const uint8_t* data = nullptr;
  for (size_t number = 1; pcap_next_ex(file.get(), &header, &data) == 1; ++number) {
    // A frame that the server's parser wrongly refuses must fail the test, not slip past it.
    Datagram datagram;
    const Drop drop = parse_datagram({data, header->caplen}, datagram);
    if (drop == Drop::not_dhcp) continue;
    EXPECT_EQ(drop, Drop::none) << "frame " << number;
    const uint16_t port = datagram.to.port;
    if (datagram.payload.empty()) continue;
    const bool v4 = (port == 67 || port == 4011) && datagram.payload[0] == 1;
    const bool v6 = port == 547 && Type6{datagram.payload[0]} != Type6::relay_reply;
    if (v4 || v6) {
      requests.push_back(
          {{datagram, buffer(datagram.payload)}, buffer({data, header->caplen}), number});
    }
  }
  return requests;
}

Prefix subnet_of(Address address) {
  const uint8_t length = address.is_v4() ? 16 : 64;
  return {Prefix{address, length}.range().first, length};
}

// The captured server, as its requests show it. Each subnet's pool is the first address that the
// machine names there, so every boot stage must get that one.
class Site {
 public:
  explicit Site(const std::vector<Captured>& requests) {
    for (const Captured& request : requests) {
      if (request.family() == Family::v6) {
        learn(request.v6());
      } else if (request.is_served4()) {
        learn4(request);
      }
    }
    for (const Family family : {Family::v4, Family::v6}) attach(family);
  }

  // What a client gets behind that relay, or with none on the server's own wire.
  Address pool_for(Family family, Address relay) const {
    return pools_.at(relay ? subnet_of(relay) : direct_.at(family));
  }

  std::string config() const {
    std::string text = "[boot.default]\nbios = 'loader'\nuefi-x64 = 'loader'\n";
    for (const auto& [subnet, address] : pools_) {
      text += "[[subnet]]\ncidr = '" + to_string(subnet) +
              "'\nrapid-commit = true\nprobe = false\n" + "[[subnet.pool]]\nrange = '" +
              to_string(address) + "'\n";
      if (delegated.address && subnet == direct_.at(Family::v6)) {
        text += "[[subnet.pool]]\nprefix = '" + to_string(delegated) +
                "'\ndelegated-length = " + std::to_string(delegated.length) + "\n";
      }
    }
    return text;
  }

  // Each pool's one address.
  std::vector<Address> addresses() const {
    std::vector<Address> all;
    for (const auto& [subnet, address] : pools_) all.push_back(address);
    return all;
  }

  ServerOptions options(uint16_t vlan = 0) const {
    ServerOptions options{.network = {{{.name = "eth0", .vlan = vlan, .mac = server_mac}}}};
    for (const Address address : own_)
      options.network.interfaces[0].addresses.push_back({address, subnet_of(address).length});
    if (!duid.empty()) options.duid = duid;
    return options;
  }

  Buffer duid;  // the first that a request names
  Prefix delegated;

 private:
  void learn4(const Captured& request) {
    const bool broadcast = request.to.address == limited_broadcast;
    if (!broadcast) own_.insert(request.to.address);
    if (request.address4(54)) own_.insert(request.address4(54));
    note(request.subject4(), request.giaddr(), broadcast);
  }

  void learn(const Dhcp6& request) {
    const Address relay = request.relays.empty() ? Address() : request.relays.back().link;
    if (relay) own_.insert(request.headers.to.address);
    if (duid.empty()) duid = request.options.find(2).value_or(Buffer());
    note({}, relay, false);
    for (const Ia6& ia : request.ias()) {
      for (const Lease6& lease : ia.leases) {
        if (lease.length != 0) {
          delegated = lease;
        } else {
          note(lease.address, relay, !relay);
        }
      }
    }
  }

  void note(Address named, Address relay, bool direct) {
    if (relay) pools_.try_emplace(subnet_of(relay), Address(subnet_of(relay).address.bits() + 99));
    if (!named) return;
    if (named_.insert(subnet_of(named)).second) pools_[subnet_of(named)] = named;
    if (direct) direct_.try_emplace(named.family(), subnet_of(named));
  }

  void attach(Family family) {
    if (!direct_.contains(family))
      note(ip(family == Family::v4 ? "10.0.0.9" : "fd00::9"), {}, true);
    own_.insert(Address(direct_.at(family).address.bits() + 254));
  }

  std::set<Address> own_{ip("fe80::1")};
  std::set<Prefix> named_;
  std::map<Prefix, Address> pools_;
  std::map<Family, Prefix> direct_;
};

// Sends each request, and keeps the little state from which the RFCs say what must come of it.
class Replay {
 public:
  explicit Replay(const std::vector<Captured>& requests)
      : site_(requests), server_(site_.config(), site_.options()) {}

  void check(const Captured& request) {
    SCOPED_TRACE("frame " + std::to_string(request.number));
    replies_ = server_.send(request.bytes);
    request.family() == Family::v4 ? check4(request) : check6(request.v6());
  }

 private:
  void expect_silence(Drop reason) const {
    EXPECT_EQ(replies_.size(), 0U);
    EXPECT_EQ(server_.last_drop(), reason);
  }

  void check4(const Captured& request) {
    if (request.to.port == 4011) return check_boot_service(request);
    if (request.to.port != 67) return expect_silence(Drop::not_dhcp);
    if (Captured::is_impossible(request.giaddr())) return expect_silence(Drop::bad_relay);
    // With a ciaddr that counts as none, its hardware address is all that could name a client.
    if (Captured::is_impossible(request.ciaddr()) && request.type4() != Type4::leasequery)
      return expect_silence(Drop::no_identity);
    const Address subject = request.subject4();
    switch (request.type4()) {
      case Type4::discover: return check_discover(request);
      case Type4::request:
        if (request.address4(54)) held4_.insert(subject);
        if (held4_.contains(subject)) return expect4(request, Type4::ack, subject);
        // RFC 2131 §4.3.2: a stranger's INIT-REBOOT may be another server's to answer.
        return request.ciaddr() ? expect4(request, Type4::nak, {})
                                : expect_silence(Drop::unknown_client);
      case Type4::release:
        return expect_silence(held4_.erase(subject) != 0 ? Drop::none : Drop::not_holder);
      case Type4::leasequery: return expect_silence(Drop::leasequery);
      default: return expect_silence(Drop::unknown_message_type);
    }
  }

  // PXE 2.1: what to boot, to the port that asked, and no lease.
  void check_boot_service(const Captured& request) const {
    ASSERT_EQ(replies_.size(), 1U) << server_.last_drop();
    const Reply4 reply(replies_[0]);
    EXPECT_EQ(reply.type(), Type4::ack);
    EXPECT_EQ(reply.yiaddr(), Address());
    EXPECT_EQ(reply.from.port, 4011);
    EXPECT_EQ(reply.to.port, request.from.port);
    EXPECT_TRUE(reply.has(60));
  }

  void check_discover(const Captured& request) {
    const Address address = site_.pool_for(Family::v4, request.giaddr());
    const bool rapid_commit = request.find4(80) != 0;
    if (rapid_commit) held4_.insert(address);
    expect4(request, rapid_commit ? Type4::ack : Type4::offer, address);
  }

  void expect4(const Captured& request, Type4 type, Address address) const {
    ASSERT_EQ(replies_.size(), 1U) << server_.last_drop();
    const Reply4 reply(replies_[0]);
    EXPECT_EQ(reply.type(), type);
    EXPECT_EQ(reply.yiaddr(), address);
    EXPECT_EQ(reply.xid(), load_be32(&request.payload[4]));
    EXPECT_EQ(reply.to.port, request.giaddr() ? 67 : 68);
    EXPECT_EQ(reply.has(61), request.find4(61) != 0);
    EXPECT_EQ(reply.has(82), request.find4(82) != 0);
  }

  void check6(const Dhcp6& request) {
    if (request.options.find(2).value_or(site_.duid) != site_.duid)
      return expect_silence(Drop::other_server);
    ASSERT_EQ(replies_.size(), 1U) << server_.last_drop();
    const Dhcp6 reply = Dhcp6::read(Packet::read(replies_[0]), Type6::relay_reply);
    const bool offer = request.type == Type6::solicit && request.options.count(14) == 0;
    EXPECT_EQ(reply.type, offer ? Type6::advertise : Type6::reply);
    EXPECT_EQ(reply.xid, request.xid);
    EXPECT_EQ(reply.options.find(1), request.options.find(1));
    EXPECT_EQ(reply.relays.size(), request.relays.size());
    EXPECT_EQ(reply.headers.to.port, request.relays.empty() ? 546 : 547);
    if (request.ias().empty()) {
      EXPECT_EQ(reply.ias().size(), 0U);
    } else {
      check_ia(request, reply);
    }
  }

  void check_ia(const Dhcp6& request, const Dhcp6& reply) {
    const Ia6 ia = request.ia();
    const Buffer duid = request.options.find(1).value();
    const Address relay = request.relays.empty() ? Address() : request.relays.back().link;
    const Prefix leased =
        ia.code == option6::ia_pd ? site_.delegated : Prefix{site_.pool_for(Family::v6, relay), 0};
    const bool starts = request.type == Type6::solicit || request.type == Type6::request;
    if (starts && reply.type == Type6::reply) {
      if (std::exchange(holder6_, duid) != duid) iaids_.clear();
      iaids_.insert(ia.iaid);
    }
    if (!starts && (duid != holder6_ || !iaids_.contains(ia.iaid))) {
      EXPECT_EQ(reply.ia().status, Status6::no_binding);
    } else if (request.type == Type6::release) {
      if (Prefix(ia.leases.at(0)) == leased) iaids_.erase(ia.iaid);
      EXPECT_EQ(reply.options.status(), Status6::success);
      EXPECT_EQ(reply.ias().size(), 0U);
      EXPECT_EQ(server_.row(leased.address)->is_lease(), !iaids_.empty());
    } else {
      EXPECT_EQ(Prefix(reply.lease()), leased);
      EXPECT_EQ(reply.lease().valid, 600U);
    }
  }

  Site site_;
  TestServer server_;
  std::vector<Buffer> replies_;
  std::set<Address> held4_;
  Buffer holder6_;
  std::set<uint32_t> iaids_;
};

// Other machines tell a capture's story, one after the other, with their own MACs in its frames.
class ClonedCapture {
 public:
  ClonedCapture(const std::vector<Captured>& requests, uint16_t vlan, bool is_reserved)
      : requests_(requests),
        vlan_(vlan),
        is_reserved_(is_reserved),
        site_(requests),
        server_(site_.config(), site_.options(vlan)) {
    tell({});
    for (const Record& row : server_.rows()) captured_mac_ = row.mac ? row.mac : captured_mac_;
  }

  // Returns how many requests were received, and how many of them took the fast path.
  std::pair<uint64_t, uint64_t> tell(Mac mac) {
    server_.advance(24 * 3600);
    if (is_reserved_ && captured_mac_) reserve_for(mac);
    const std::pair before(server_.received_requests(), server_.fast_path_requests());
    for (Packet packet : requests_) {
      packet.vlan = vlan_;
      if (captured_mac_) replace_mac(packet, mac);
      server_.send(packet.frame());
    }
    return {server_.received_requests() - before.first,
            server_.fast_path_requests() - before.second};
  }

 private:
  void replace_mac(Packet& packet, Mac mac) const {
    if (packet.from.mac == captured_mac_) packet.from.mac = mac;
    for (std::span rest(packet.payload);;) {
      const auto found = std::ranges::search(rest, captured_mac_.octets);
      if (found.empty()) return;
      rest = {std::ranges::copy(mac.octets, found.begin()).out, rest.end()};
    }
  }

  void reserve_for(Mac mac) {
    std::string addresses;
    for (const Address each : site_.addresses())
      addresses += (addresses.empty() ? "\"" : ", \"") + to_string(each) + '"';
    server_.change_hosts({.put = {R"({"name": "node", "macs": [")" + to_string(mac) +
                                  R"("], "addresses": [)" + addresses + "]}"}});
  }

  const std::vector<Captured>& requests_;
  const uint16_t vlan_;
  const bool is_reserved_;
  Site site_;
  TestServer server_;
  Mac captured_mac_;
};

class Captures : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(LEASEHOLD_CAPTURES)) GTEST_SKIP() << "no " << LEASEHOLD_CAPTURES;
  }

  // `visit` returns how many requests it has checked.
  static void for_each_capture(const std::function<size_t(const std::vector<Captured>&)>& visit) {
    size_t checked = 0;
    for (const auto& file : std::filesystem::recursive_directory_iterator(LEASEHOLD_CAPTURES)) {
      if (!file.path().extension().string().starts_with(".pcap")) continue;
      SCOPED_TRACE(file.path().filename().string());
      const std::vector<Captured> requests = read_requests(file.path());
      EXPECT_FALSE(requests.empty());
      EXPECT_NO_THROW(checked += visit(requests));
    }
    EXPECT_NE(checked, 0U);
    RecordProperty("requests", std::to_string(checked));
  }
};

TEST_F(Captures, EachRequestIsAnsweredOrDroppedForTheRightReason) {
  for_each_capture([](const std::vector<Captured>& requests) {
    Replay replay(requests);
    for (const Captured& request : requests) replay.check(request);
    return requests.size();
  });
}

// Each of these machines ends in iPXE or fails before it, unless dhclient follows.
TEST_F(Captures, OnlyAnOperatingSystemHasTheStageSystem) {
  using enum Stage;
  const std::map<std::string, std::vector<Stage>> expected{
      {"uefi-pxe4-ipxe", {pxe, ipxe}},
      {"uefi-http4-ipxe", {http, ipxe}},
      {"uefi-pxe6-ipxe", {pxe, pxe, ipxe}},
      {"relay-uefi-pxe6-ipxe", {pxe, pxe, ipxe}},
      {"uefi-pxe6-two-boots", {pxe, pxe, ipxe, pxe, pxe, ipxe}},
      {"uefi-pxe6-no-uuid-pref255-scripted", {pxe, pxe, ipxe}},
      {"uefi-http6-ipxe", {pxe, http, ipxe}},
      {"uefi-pxe6-one-address-pool-dnsmasq", {pxe, pxe, ipxe, system}},
      {"dhclient-v6-direct", {system}},
      {"dhclient-v6-relay", {system}},
      {"dhcpcd-v6-direct", {system}},
      {"dhcpcd-v6-relay", {system}}};
  for (const auto& [name, stages] : expected) {
    const auto requests = read_requests(LEASEHOLD_CAPTURES "/firmware/" + name + ".pcap");
    const Site site(requests);
    TestServer server(site.config(), site.options());
    for (const Captured& request : requests) server.send(request.bytes);
    const bool is_v4 = name.find('4') != std::string::npos;
    std::vector<Stage> seen;
    for (const Record& event : server.events()) {
      if (event.stage != unknown && event.address.is_v4() == is_v4) seen.push_back(event.stage);
    }
    EXPECT_EQ(seen, stages) << name;
  }
}

// A shape is learnt from the second machine, and its templates from the third.
TEST_F(Captures, EachRequestOfAFurtherMachineTakesTheFastPath) {
  for_each_capture([](const std::vector<Captured>& requests) {
    size_t checked = 0;
    for (const auto& [vlan, is_reserved] : {std::pair{0, false}, {7, false}, {0, true}}) {
      SCOPED_TRACE(testing::Message() << "VLAN " << vlan << (is_reserved ? ", reserved" : ""));
      ClonedCapture clones(requests, vlan, is_reserved);
      clones.tell(machine(102));
      clones.tell(machine(103));
      const auto [received, fast] = clones.tell(machine(104));
      EXPECT_EQ(fast, received);
      checked += received;
    }
    return checked;
  });
}

}  // namespace
}  // namespace leasehold::test
