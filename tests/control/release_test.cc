#include <nlohmann/json.hpp>
#include <random>

#include "control/api/routes.h"
#include "control/http/json.h"
#include "control/server/leases/history.h"
#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"
#include "tests/support/test_process.h"

namespace leasehold::test {
namespace {

using testing::HasSubstr;
using Texts = std::vector<std::string>;

Texts each(const Json& list, const char* key = "address") {
  Texts values;
  for (const Json& item : list) values.push_back(item.at(key));
  return values;
}

std::string bond(const std::string& settings = "") {
  return "[[host]]\nname = 'bond'\nmacs = ['" + to_string(machine(1)) + "', '" +
         to_string(machine(2)) + "']\n" + settings + "\n";
}

struct RecordingProber final : server::Prober {
  server::Sending send(Address address, const Topology&) override {
    probed.push_back(address);
    return server::Sending::sent;
  }

  Addresses probed;
};

class Release : public Fixture4 {
 protected:
  Json call(std::string method, std::string path, http::Fields query, unsigned status) {
    const http::HttpResponse response = TestProcess(server).handle(
        {.method = std::move(method), .path = std::move(path), .query = std::move(query)});
    EXPECT_EQ(response.status, status) << response.body;
    return Json::parse(response.body);
  }
  Json release(http::Fields query, unsigned status = 200) {
    return call("POST", "/v1/release", std::move(query), status);
  }
  Json move(http::Fields query, unsigned status = 200) {
    return call("POST", "/v1/move", std::move(query), status);
  }
  Json show(http::Fields query, unsigned status = 200) {
    return call("GET", "/v1/show", std::move(query), status);
  }
  Json observed(http::Fields query = {}) {
    return call("GET", "/v1/observed", std::move(query), 200);
  }
  Json active_config(const std::string& address) {
    return show({{"address", address}})["addresses"][0];
  }

  void observe(Address address, Mac mac) {
    server.get().neighbours().seen(address, mac);
    server.settle();
  }
  void delegate_a_prefix() {
    server.apply(subnet("fd00::/64") +
                 "[[subnet.pool]]\nprefix = 'fd00:1::/56'\ndelegated-length = 56\n");
    Client6 router(server, 7);
    router.ias = {ia_pd(1)};
    router.acquire();
  }
};
using Show = Release;
using Move = Release;

TEST_F(Release, IsDurableWhenItReturnsAndRepeatsHarmlessly) {
  a.acquire();
  b.acquire();
  EXPECT_THAT(each(release({{"address", "10.0.0.100"}})["leases"]), ElementsAre("10.0.0.100"));
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(server.leased(), ElementsAre(b.address));
  EXPECT_THAT(release({{"address", "10.0.0.100"}})["leases"], IsEmpty());
  EXPECT_THAT(server.events_for(a.address), ElementsAre(Event::granted, Event::released));
}

TEST_F(Release, DryRunListsTheSameAndEndsNothing) {
  a.acquire();
  observe(at(150), a.mac);
  Json would = release({{"mac", to_string(a.mac)}, {"dry-run", "true"}});
  EXPECT_THAT(server.leased(), ElementsAre(a.address));
  EXPECT_THAT(each(would["observed"]), ElementsAre("10.0.0.150"));
  would["dry-run"] = false;
  EXPECT_EQ(release({{"mac", to_string(a.mac)}}), would);
  EXPECT_THAT(observed()["observed"], IsEmpty());
  EXPECT_EQ(server.get().count(Use::observed), 0);
}

TEST_F(Release, EndsALeaseThatIsNotYetCommitted) {
  server.deliver(a.selecting(ask(a.discover())).frame());
  EXPECT_EQ(release({{"mac", to_string(a.mac)}})["leases"].size(), 1);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Release, ReachesEveryWorkerAndLeasesOfRemovedSubnets) {
  server.options().workers = 3;
  server.restart();
  a.acquire();
  a.relay = relay;
  a.acquire();
  server.apply(direct());
  EXPECT_THAT(each(release({{"mac", to_string(a.mac)}})["leases"], "state"),
              ElementsAre("active", "draining"));
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Release, OfAHostCoversEachMacAndWhatBlocksItsReservedAddresses) {
  Client4 stranger(server, 3);
  a.acquire();
  stranger.acquire();
  stranger.decline();
  b.relay = relay;
  b.acquire();
  server.apply(direct() + relayed() + bond("addresses = ['10.0.0.101', 'fd00::10']") +
               subnet("fd00::/64"));
  observe(ip("fd00::10"), machine(4));
  observe(at(160), b.mac);
  observe(at(161), machine(4));

  const Json ended = release({{"host", "bond"}});
  EXPECT_THAT(each(ended["leases"]), ElementsAre("10.0.0.100", "10.0.0.101", "10.0.1.100"));
  EXPECT_THAT(each(observed()["observed"]), ElementsAre("10.0.0.161"));
  EXPECT_EQ(a.acquire(), at(101));
}

TEST_F(Release, OfAHostSparesAnotherMachinesLeaseOnItsReservedAddress) {
  const Address taken = acquire(3);
  server.apply(direct() + bond("addresses = ['10.0.0.100']"));
  observe(taken, a.mac);
  const Json ended = release({{"host", "bond"}});
  EXPECT_THAT(ended["leases"], IsEmpty());
  EXPECT_EQ(ended["observed"].size(), 1);
  EXPECT_THAT(server.leased(), ElementsAre(taken));
}

TEST_F(Release, OfARemovedHostEndsItsLeasesButNotThoseOfAMacThatMoved) {
  server.apply(direct() + bond());
  a.acquire();
  b.acquire();
  server.apply(direct() + host(2, ""));
  release({{"host", "bond"}});
  EXPECT_THAT(server.leased(), ElementsAre(b.address));
  EXPECT_THAT(release({{"host", "bond"}}, 409)["error"], HasSubstr("no host \"bond\""));
}

TEST_F(Release, OfASquatterListsTheQuarantineThatItCaused) {
  a.acquire();
  a.decline();
  observe(at(100), b.mac);
  EXPECT_THAT(each(release({{"mac", to_string(b.mac)}})["leases"], "state"),
              ElementsAre("declined"));
}

TEST_F(Release, AddressCanBeReservedAtOnce) {
  a.acquire();
  release({{"address", "10.0.0.100"}});
  server.apply(direct() + host(2, "addresses = ['10.0.0.100']"), config::Removal::refuse);
  EXPECT_EQ(b.acquire(), at(100));
}

TEST_F(Release, PoolTakesTheAddressLastAndAfterAProbe) {
  RecordingProber prober;
  server.apply(direct("", 101));
  a.acquire();
  b.acquire();
  release({{"address", "10.0.0.100"}});
  b.release();
  EXPECT_EQ(acquire(3), at(101));
  server.set_prober(&prober);
  EXPECT_THAT(server.send(Client4(server, 4).discover().frame()), IsEmpty());
  EXPECT_THAT(prober.probed, ElementsAre(at(100)));
  server.set_prober(nullptr);
}

TEST_F(Release, OfAPrefixNeedsItsOwnAddress) {
  delegate_a_prefix();
  EXPECT_THAT(release({{"address", "fd00:1::5"}})["leases"], IsEmpty());
  EXPECT_THAT(release({{"address", "fd00:1::/48"}})["leases"], IsEmpty());
  EXPECT_EQ(release({{"address", "fd00:1::/56"}})["leases"][0]["prefix-length"], 56);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Release, BadSelectorEndsNothing) {
  a.acquire();
  for (const http::Fields& query :
       std::vector<http::Fields>{{},
                                 {{"host", ""}},
                                 {{"mac", "00:00:00:00:00:00"}},
                                 {{"address", "10.0.0.100/24"}},
                                 {{"subnet", "10.0.0.0"}},
                                 {{"range", ""}},
                                 {{"range", "10.0.0.0/2"}},
                                 {{"range", "10.0.0.199-10.0.0.100"}},
                                 {{"range", "10.0.0.100-fd00::1"}},
                                 {{"range", "10.0.0.0/24"}, {"subnet", "10.0.0.0/24"}},
                                 {{"address", "10.0.0.100"}, {"host", "x"}},
                                 {{"address", "10.0.0.100"}, {"dry-run", "yes"}},
                                 {{"address", "10.0.0.100"}, {"dryrun", "true"}}}) {
    release(query, 400);
    move(query, 400);
  }
  EXPECT_THAT(server.leased(), ElementsAre(a.address));
}

TEST_F(Release, OfASubnetWithActiveLeasesEndsNothingUntilItIsConfirmed) {
  a.acquire();
  b.relay = relay;
  b.acquire();
  observe(at(150), machine(3));
  EXPECT_THAT(release({{"subnet", "10.0.0.0/24"}}, 409)["error"], HasSubstr("1 active lease,"));
  release({{"range", "10.0.0.100"}}, 409);
  Json would = release({{"subnet", "10.0.0.0/24"}, {"dry-run", "true"}});
  EXPECT_EQ(would["needs-confirmation"], true);
  EXPECT_THAT(server.leased(), ElementsAre(a.address, b.address));
  EXPECT_EQ(observed()["observed"].size(), 1);

  would["dry-run"] = false;
  EXPECT_EQ(release({{"subnet", "10.0.0.0/24"}, {"confirm", "true"}}), would);
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(server.leased(), ElementsAre(b.address));
  EXPECT_THAT(observed()["observed"], IsEmpty());
}

TEST_F(Release, OfASubnetNeedsItsExactPrefix) {
  a.acquire();
  for (const char* slip : {"10.0.0.0/8", "10.0.0.0/25", "10.0.0.1/24", "10.0.2.0/24", "::/0"}) {
    EXPECT_THAT(release({{"subnet", slip}, {"confirm", "true"}}, 409)["error"],
                HasSubstr("there is no subnet"));
  }
  EXPECT_THAT(server.leased(), ElementsAre(a.address));
}

TEST_F(Release, OfARemovedSubnetNeedsNoConfirmation) {
  a.relay = relay;
  a.acquire();
  server.apply(direct());
  EXPECT_EQ(release({{"subnet", "10.0.1.0/24"}})["counts"]["draining"], 1);
  EXPECT_THAT(server.leased(), IsEmpty());
}

TEST_F(Release, OfIpv6TakesWholePrefixesAndNoIpv4Address) {
  a.acquire();
  delegate_a_prefix();
  const auto listed = [&](const char* kind, const char* text) {
    return each(release({{kind, text}, {"dry-run", "true"}})["leases"]);
  };
  EXPECT_THAT(listed("subnet", "fd00::/64"), ElementsAre("fd00:1::"));
  EXPECT_THAT(listed("range", "::/0"), ElementsAre("fd00:1::"));
  EXPECT_THAT(listed("range", "fd00:1::/64"), IsEmpty());
  EXPECT_THAT(listed("range", "0.0.0.0/0"), ElementsAre("10.0.0.100"));
}

TEST_F(Release, OfARangeEndsJustItsLeasesHoweverMany) {
  constexpr uint32_t first = 0x0a400000;
  constexpr uint32_t count = 20'000;
  server.options().workers = 2;
  server.restart();
  server.apply(subnet("10.64.0.0/18") + pool("10.64.0.1-10.64.63.254") + subnet("10.64.64.0/18"));
  server::ImportRequest leases;
  for (uint32_t n = 1; n <= count; ++n) {
    leases.records.add({.address = Address::v4(first + n),
                        .state = State::active,
                        .ends = infinite,
                        .mac = machine(n)});
  }
  server.get().import_leases(std::move(leases));
  Addresses left = server.leased();
  ASSERT_EQ(left.size(), count);

  std::mt19937 random(1);
  for (const uint32_t size : {1, 100, 101, 4096, 9000, 20'000}) {
    const uint32_t from = first + random() % (count - size + 1);
    const Range range{Address::v4(from), Address::v4(from + size - 1)};
    const size_t ended = std::erase_if(left, [&](Address one) { return range.contains(one); });
    const Json done = release({{"range", to_string(range)}, {"confirm", "true"}});
    EXPECT_EQ(done["leases"].size(), std::min<size_t>(ended, 100));
    EXPECT_EQ(done["leases"].size() + done["omitted"].get<size_t>(), ended);
    EXPECT_EQ(server.leased(), left);
  }
}

TEST_F(Move, HasTheNextRenewalRefusedAlsoAfterACrash) {
  a.acquire();
  b.acquire();
  server.apply(subnet("10.0.0.0/24") + pool("10.0.0.150-10.0.0.199"));
  EXPECT_THAT(each(move({{"mac", to_string(a.mac)}})["leases"]), ElementsAre("10.0.0.100"));
  server.restart(TestServer::Stop::crash);
  EXPECT_THAT(server.leased(), ElementsAre(a.address, b.address));
  EXPECT_EQ(ask(b.renewing()).type(), Type4::ack);
  EXPECT_EQ(ask(a.renewing()).type(), Type4::nak);
  EXPECT_EQ(a.acquire(), at(150));
}

TEST_F(Move, ReachesARemovedSubnet) {
  a.relay = relay;
  a.acquire();
  server.apply(direct());
  move({{"subnet", "10.0.1.0/24"}});
  EXPECT_EQ(ask(a.renewing()).type(), Type4::nak);
}

TEST_F(Move, LeavesActiveLeasesAloneAndRepeatsHarmlessly) {
  a.acquire();
  b.acquire();
  server.apply(direct("", 100));
  Json would = move({{"subnet", "10.0.0.0/24"}, {"dry-run", "true"}});
  EXPECT_EQ(would["counts"], Json({{"moved", 1}, {"moved-before", 0}, {"active", 1}}));
  EXPECT_EQ(ask(b.renewing()).type(), Type4::ack);
  would["dry-run"] = false;
  EXPECT_EQ(move({{"subnet", "10.0.0.0/24"}}), would);

  const Seq head = server.store().head();
  EXPECT_EQ(move({{"range", "10.0.0.0/24"}})["counts"],
            Json({{"moved", 0}, {"moved-before", 1}, {"active", 1}}));
  EXPECT_EQ(server.store().head(), head);
  EXPECT_EQ(ask(a.renewing()).type(), Type4::ack);
}

TEST_F(Move, IsUndoneWhenThePoolComesBack) {
  a.acquire();
  server.apply(subnet("10.0.0.0/24"));
  move({{"address", "10.0.0.100"}});
  server.apply(direct());
  server.apply(subnet("10.0.0.0/24"));
  EXPECT_EQ(ask(a.renewing()).type(), Type4::ack);
}

TEST_F(Show, ObservationsComeInPagesWithTheirConflicts) {
  observe(a.acquire(), b.mac);
  observe(at(150), b.mac);
  const Json first = observed({{"limit", "1"}});
  EXPECT_EQ(first["observed"][0]["conflict-with"], to_string(a.mac));
  const Json second = observed({{"limit", "1"}, {"after", first["next"]}});
  EXPECT_THAT(each(second["observed"]), ElementsAre("10.0.0.150"));
  EXPECT_EQ(second["next"], nullptr);
  EXPECT_EQ(active_config("10.0.0.150")["state"], "observed");
}

TEST_F(Show, TellsWhereAnAddressLies) {
  server.apply(direct() + host(1, "addresses = ['10.0.0.10']"));
  EXPECT_EQ(active_config("10.0.0.10")["where"], "reserved for host node-1 (line 7)");
  EXPECT_THAT(active_config("10.0.0.100")["where"],
              HasSubstr("in pool 10.0.0.100-10.0.0.199 (line "));
  EXPECT_THAT(active_config("10.0.0.11")["where"], HasSubstr("in no pool of subnet 10.0.0.0/24"));
  EXPECT_EQ(active_config("192.0.2.1")["where"], "in no subnet");
  EXPECT_EQ(active_config("192.0.2.1")["state"], "unmanaged");
  EXPECT_THAT(each(show({{"host", "node-1"}})["addresses"], "state"), ElementsAre("free"));
  EXPECT_EQ(show({{"mac", to_string(a.mac)}})["host"], "node-1");
  show({{"host", "node-2"}}, 404);
}

TEST_F(Show, TellsWhyALeaseDrains) {
  a.acquire();
  for (const auto& [config, cause] : std::vector<std::pair<std::string, std::string>>{
           {subnet("10.0.0.0/24"), "no pool or reservation"},
           {direct("known-only = true"), "known hosts only"},
           {direct() + host(2, "addresses = ['10.0.0.100']"), "reserved for another"},
           {direct() + host(1, "addresses = ['10.0.0.10']"), "address to move to"},
           {relayed(), "subnet is not configured"}}) {
    server.apply(config);
    EXPECT_THAT(active_config("10.0.0.100")["why"], HasSubstr(cause));
  }
}

TEST_F(Show, TellsAnOperatorsReleaseFromAClients) {
  a.acquire();
  release({{"address", "10.0.0.100"}});
  EXPECT_EQ(active_config("10.0.0.100")["why"], "free; an operator released it");
  EXPECT_EQ(active_config("10.0.0.100")["lease"]["mac"], to_string(a.mac));
  a.acquire();
  a.release();
  const Json history = show({{"mac", to_string(a.mac)}})["history"];
  ASSERT_THAT(each(history, "type"), ElementsAre("granted", "released", "granted", "released"));
  EXPECT_EQ(history[1]["by"], "operator");
  EXPECT_EQ(history[3]["by"], "client");
}

TEST_F(Show, AddressInsideADelegatedPrefixShowsThatPrefix) {
  delegate_a_prefix();
  EXPECT_EQ(active_config("fd00:1::5")["address"], "fd00:1::");
  EXPECT_EQ(active_config("fd00:1::5")["state"], "active");
}

TEST_F(Show, HistoryStopsAtEachBoundAndSaysHowFarItLooked) {
  using namespace std::chrono_literals;
  Store& store = server.store();
  std::array<uint8_t, max_change_size> bytes{};
  for (uint32_t i = 0; i < 100'000; ++i) {
    const Address address = i % 25'000 == 0 ? at(9) : at(8);
    store.stage(
        ChangeWriter(bytes.data(), {.address = address, .event = Event::observed}).finish());
  }
  ASSERT_TRUE(store.commit({server.clock().wall_ms(), server.now()}));
  const auto search = [&](const server::HistoryBounds& bounds) {
    return server::recent_history(
        store, [](Change each) { return each.head().address == at(9); }, bounds);
  };

  const server::History whole = search({.time = 1h});
  EXPECT_TRUE(whole.is_whole);
  EXPECT_EQ(whole.entries.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(whole.entries, {}, &server::History::Entry::seq));
  const server::History counted = search({.searched = 50'000, .time = 1h});
  EXPECT_EQ(counted.entries.size(), 2);
  EXPECT_EQ(counted.searched, 50'000);
  EXPECT_EQ(search({.entries = 1, .time = 1h}).entries.at(0).seq, whole.entries.back().seq);
  EXPECT_FALSE(search({.time = 0ms}).is_whole);
}

}  // namespace
}  // namespace leasehold::test
