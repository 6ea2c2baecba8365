#pragma once

#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"
#include "tests/support/fake_prober.h"

namespace leasehold::test {

using namespace std::chrono_literals;
using enum Event;

// Each story runs on four subnets, named by their routers: v4 and v6, direct and relayed. Three
// workers share them. Each has a pool of the addresses 100 to 102.
class NeighbourFixture : public testing::TestWithParam<const char*> {
 protected:
  static constexpr std::array routers{"10.0.0.1", "fd00::1", "10.0.16.1", "fd00:1::1"};

  // By default it is as old as a lease, and so knows who holds its addresses.
  explicit NeighbourFixture(Seconds age = 600) { server.advance(age); }

  static Address nth(const char* router, uint32_t n) { return Address(ip(router).bits() - 1 + n); }
  static Address nth(uint32_t n) { return nth(GetParam(), n); }
  static std::string site(const std::string& pool_settings = "") {
    std::string text = "[observe]\nforget-after = '1m'\n";
    for (const char* router : routers) {
      text += subnet(to_string(nth(router, 0)) + (ip(router).is_v4() ? "/20" : "/64"));
      text += pool(to_string(Range{nth(router, 100), nth(router, 102)}), pool_settings);
    }
    return text;
  }

  server::NeighbourMonitor& watch() { return server.get().neighbours(); }
  void see(Address address, uint32_t number) {
    watch().seen(address, machine(number));
    server.settle();
  }
  // Sees machines 100 to 102 at the pool's addresses in the given order, ten seconds apart.
  void fill_pool(std::initializer_list<uint32_t> order) {
    for (const uint32_t n : order) {
      see(nth(n), n);
      server.advance(10);
    }
  }

  Buffer solicitation(uint32_t number) {
    return is_v4() ? v4(number).discover().frame() : v6(number).message(Type6::solicit).frame();
  }
  // Asks for an offer, and returns it if it comes at once.
  Address solicit(uint32_t number) {
    server.deliver(solicitation(number));
    return offer_within(1ms);
  }
  Address offer_within(std::chrono::milliseconds time) {
    server.pass(time);
    const std::vector<Buffer> replies = server.take_replies();
    if (replies.empty()) return {};
    if (is_v4()) return Reply4(replies.front()).yiaddr();
    const Ia6 ia = Dhcp6::read(Packet::read(replies.front()), Type6::relay_reply).ia();
    return ia.leases.empty() ? Address() : ia.leases.front().address;
  }
  // Also renews.
  Address acquire(uint32_t number) { return is_v4() ? v4(number).acquire() : v6(number).acquire(); }
  Address acquire_and_decline(uint32_t number) {
    Client4 client4 = v4(number);
    Client6 client6 = v6(number);
    const Address address = is_v4() ? client4.acquire() : client6.acquire();
    server.send(is_v4() ? client4.declining().frame() : client6.message(Type6::decline).frame());
    return address;
  }

  TestServer server{site(), {.workers = 3}};
  FakeProber network{server};

  static bool is_v4() { return nth(1).is_v4(); }
  static bool is_relayed() { return nth(1) != ip(routers[0]) && nth(1) != ip(routers[1]); }

 private:
  Client4 v4(uint32_t number) {
    Client4 client(server, number);
    if (is_relayed()) client.relay = nth(1);
    return client;
  }
  Client6 v6(uint32_t number) {
    Client6 client(server, number);
    if (is_relayed()) client.relay = Relay6{nth(1), eui64_link_local(client.mac)};
    return client;
  }

 public:
  static auto everywhere() { return testing::ValuesIn(routers); }
};

}  // namespace leasehold::test
