#include <fmt/core.h>

#include "control/api/monitoring/pool_use.h"
#include "tests/dataplane/fixture4.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/support/client6.h"

// An apply looks only at what has changed. These hold it against looking at everything.

namespace leasehold::test {
namespace {

constexpr uint32_t links = 3;
constexpr uint32_t machines = 18;

std::string some_link(uint32_t link, Dice& dice) {
  if (dice.one_in(10)) return "";
  const auto known_only = [&] { return dice.one_in(5) ? "known-only = true" : ""; };
  const unsigned first = 100 + dice.below(3);
  std::string text = subnet(fmt::format("10.0.{}.0/24", link + 1),
                            fmt::format("options.routers = '10.0.{}.{}'\n{}", link + 1,
                                        dice.among(std::array{100, 105, 106, 107, 108}),
                                        dice.one_in(8) ? "link = 'a'" : ""));
  text += pool(fmt::format("10.0.{0}.{1}-10.0.{0}.{2}", link + 1, first, first + 5), known_only());
  text += subnet(fmt::format("fd00:{}::/64", link + 1));
  return text + fmt::format("[[subnet.pool]]\nprefix = 'fd77:{}::/52'\ndelegated-length = {}\n{}\n",
                            link + 1, dice.one_in(8) ? 60 : 56, known_only());
}

// Their addresses lie in the pools, where others may hold them.
std::string some_hosts(Dice& dice) {
  std::string text;
  for (uint32_t number = 1; number <= 2 * links; ++number) {
    if (dice.one_in(4)) continue;
    text += host(number, fmt::format("address = '10.0.{}.{}'", number % links + 1,
                                     101 + 2 * (number / (links + 1)) + dice.below(2)));
  }
  return text;
}

void act(TestServer& server, uint32_t number, Dice& dice) {
  const uint32_t link = number % links + 1;
  Client4 client(server, number);
  client.relay = ip(fmt::format("10.0.{}.1", link));
  if (const auto offer = try_ask(server, client.discover())) {
    try_ask(server, client.selecting(*offer));
    client.address = offer->yiaddr();
    if (dice.one_in(3)) client.release();
  }
  Client6 router(server, number);
  router.relay = Relay6{.link = ip(fmt::format("fd00:{}::1", link))};
  server.send(router.message(Type6::request, {ia_pd(1)}).frame());
}

auto summary_of(const server::Impact& impact) {
  std::vector<Prefix> named;
  for (const server::Impact::Lease& lease : impact.named) named.push_back(lease.leased);
  return std::tuple(impact.displaced, impact.restored, impact.last_end, named);
}

std::vector<uint64_t> leased_by_pool(TestServer& server) {
  std::vector<uint64_t> counts;
  for (const api::PoolUse& use : api::pool_uses(*server.get().published()))
    counts.push_back(use.leased);
  return counts;
}

// A preview reads every row, and an amendment has the workers review every lease.
TEST(Apply, DoesAllThatASearchOfEveryLeaseWould) {
  size_t displaced = 0;
  size_t restored = 0;
  for_each_seed(12, [&](Dice& dice) {
    std::array<std::string, links + 1> parts;
    std::string remark;
    const auto text = [&] {
      return remark + "[[port]]\ninterface = 'eth0'\n" + direct() + parts[0] + parts[1] + parts[2] +
             parts[links];
    };
    for (uint32_t link = 0; link < links; ++link) parts[link] = some_link(link, dice);
    TestServer server(text(), {.workers = 1 + dice.below(2)});

    for (int round = 0; round < 40; ++round) {
      for (int i = 0; i < 5; ++i) act(server, 1 + dice.below(machines), dice);
      server.advance(dice.below(90));
      const uint32_t part = dice.below(parts.size());
      parts[part] = part == links ? some_hosts(dice) : some_link(part, dice);
      remark = fmt::format("# {}\n", round);
      const config::Removal removal =
          dice.among(std::array{config::Removal::drain, config::Removal::drain,
                                config::Removal::move, config::Removal::revoke});
      const server::ApplyResult would = server.get().preview({text(), "test.toml", "", removal});
      const server::ApplyResult did = server.apply(text(), removal);
      ASSERT_EQ(summary_of(did.impact), summary_of(would.impact)) << text();
      displaced += did.impact.displaced;
      restored += did.impact.restored;

      const auto settled = std::pair(server.rows(), leased_by_pool(server));
      server.get().amend([](Snapshot&) { return server::ChangeScope(); });
      ASSERT_EQ(std::pair(server.rows(), leased_by_pool(server)), settled) << text();
    }
  });
  EXPECT_GT(displaced, 100);
  EXPECT_GT(restored, 10);
}

class ApplyAmongHosts : public Fixture4 {
 protected:
  const HostIndex& hosts() { return *server.get().published()->snapshot.hosts; }
  std::string file(const std::string& settings, const std::string& more_hosts = "") {
    return "[[port]]\ninterface = 'eth0'\n" + direct(settings) + host(1, "") + more_hosts;
  }
};

TEST_F(ApplyAmongHosts, KeepsThemAndTellsTheirNewLines) {
  server.apply(file(""));
  server.change_hosts({.put = {R"({"name": "api", "mac": "02:00:00:00:09:09"})"}});
  const Host* first = hosts().by_name("node-1");
  const unsigned line = hosts().line_of(*first);
  for (const unsigned added : {3, 1, 0}) {
    server.apply(file(std::string(added, '\n')));
    EXPECT_EQ(hosts().by_name("node-1"), first);
    EXPECT_EQ(hosts().line_of(*first), line + added);
    EXPECT_EQ(hosts().line_of(*hosts().by_name("api")), 0);
  }
  server.apply(file("\n\n"));
  EXPECT_THAT([&] { server.change_hosts({.remove = {"node-1"}}); },
              testing::ThrowsMessage<server::ChangeRejected>(
                  testing::HasSubstr(fmt::format("at line {} of", line + 2))));
  server.apply(file("\n", host(2, "")));
  EXPECT_EQ(hosts().line_of(*hosts().by_name("node-1")), line + 1);
}

TEST(Apply, DrainsMoreLeasesThanAWorkerCanList) {
  constexpr uint32_t count = 20'000;
  TestServer server(subnet("10.0.0.0/16") + pool("10.0.1.0-10.0.255.0"));
  for (uint32_t i = 0; i < count; ++i) {
    std::array<uint8_t, max_change_size> bytes{};
    server.store().stage(ChangeWriter(bytes.data(), {.address = Address::v4(0x0a000100 + i),
                                                     .ends = infinite,
                                                     .mac = machine(i),
                                                     .state = State::active})
                             .finish());
  }
  server.settle();
  server.restart();
  EXPECT_EQ(server.apply(subnet("10.0.0.0/16")).impact.displaced, count);
  EXPECT_EQ(server.get().count(Use::draining), count);
}

TEST(Apply, SetsARouterAsideOnceHoweverManyPoolsNameIt) {
  TestServer server(subnet("10.0.0.0/24", "options.routers = '10.0.0.105'") +
                    pool("10.0.0.100-10.0.0.109") + pool("10.0.0.110-10.0.0.119"));
  EXPECT_EQ(api::pool_uses(*server.get().published()).at(0).reserved, 1);
}

}  // namespace
}  // namespace leasehold::test
