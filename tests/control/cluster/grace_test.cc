#include <fmt/core.h>

#include "control/server/table_mirror.h"
#include "tests/control/cluster/two_nodes.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

std::string site_with(std::string_view last, std::string_view rest = "") {
  return fmt::format(R"(
    [[subnet]]
    cidr = "10.0.0.0/24"
    probe = false
    bootp = true
    pool = [{{ range = "10.0.0.100-10.0.0.{}" }}]
    [[subnet]]
    cidr = "fd00::/64"
    probe = false
    pool = [{{ range = "fd00::100-fd00::101" }}]
    {})",
                     last, rest);
}

std::string host_json(std::string_view name, uint32_t number, std::string_view address) {
  return fmt::format(R"({{"name": "{}", "macs": ["{}"], "addresses": ["{}"]}})", name,
                     to_string(machine(number)), address);
}

TEST(Withholding, EndedLeaseGoesToAnotherMachineOnceTheOtherNodeHasHeardOfIt) {
  TwoNodes nodes(site_with("100"));
  Client4 first(nodes.active, 1);
  const Address address = first.acquire();
  nodes.catch_up();
  first.release();
  EXPECT_EQ(first.offered(), address);
  nodes.advance(60);

  EXPECT_FALSE(try_ask(nodes.active, Machine4(2).discover()));
  nodes.catch_up();
  EXPECT_TRUE(nodes.active.take_replies().empty());
  nodes.catch_up();
  const std::vector<Buffer> replies = nodes.active.take_replies();
  ASSERT_EQ(replies.size(), 1);
  EXPECT_EQ(Reply4(replies[0]).yiaddr(), address);
}

TEST(Withholding, MachineMayRenewWhatItReleasedHereAndGotBackElsewhere) {
  TwoNodes nodes(site_with("101"));
  Client6 client(nodes.active, 1);
  const Address address = client.acquire();
  nodes.catch_up();
  nodes.cut_off();
  client.send(Type6::release);
  EXPECT_EQ(ask(nodes.other, client.message(Type6::request)).lease().address, address);
  EXPECT_EQ(client.send(Type6::rebind).lease().address, address);
}

TEST(Withholding, DeclaredDeathHasThePoolsProbeForALeaseTimeWhoeverIsActive) {
  TwoNodes nodes(R"([[subnet]]
    cidr = "10.0.0.0/24"
    lease-time = "600s"
    pool = [{ range = "10.0.0.100-10.0.0.101" }])");
  nodes.advance(1000);
  nodes.miss();
  EXPECT_TRUE(nodes.active.get().probing().empty());
  const server::OtherNodes declared{.declared_dead_at = nodes.active.now()};
  nodes.advance(10);
  for (int start = 0; start < 2; ++start) {
    nodes.report(declared);
    const auto periods = nodes.active.get().probing();
    ASSERT_EQ(periods.size(), 1);
    EXPECT_EQ(periods[0].until, declared.declared_dead_at + 600);
    nodes.active.restart(TestServer::Stop::crash);
    EXPECT_EQ(nodes.active.get().probing(), periods);
  }
}

TEST(Withholding, DrainedLeaseThatADeadNodeMayHaveRenewedIsNotRefused) {
  TwoNodes nodes(site_with("101"));
  Client4 four(nodes.active, 1);
  Client6 six(nodes.active, 1);
  four.acquire();
  six.acquire();
  nodes.catch_up();
  nodes.miss();
  nodes.active.apply(R"([[subnet]]
    cidr = "10.0.0.0/24"
    pool = [{ range = "10.0.0.200-10.0.0.201" }]
    [[subnet]]
    cidr = "fd00::/64"
    pool = [{ range = "fd00::200-fd00::201" }])");
  nodes.advance(1000);
  EXPECT_EQ(silence(nodes.active, four.renewing()), Drop::address_withheld);
  EXPECT_EQ(silence(nodes.active, six.message(Type6::renew)), Drop::address_withheld);
  nodes.catch_up();
  EXPECT_EQ(ask(nodes.active, four.renewing()).type(), Type4::nak);
}

TEST(Grace, TurnsNobodyAway) {
  TwoNodes nodes(site_with("101"));
  nodes.catch_up();
  nodes.cut_off();
  Client4 four(nodes.active, 1);
  four.acquire();
  EXPECT_EQ(silence(nodes.other, four.rebinding()), Drop::no_quorum);
  EXPECT_EQ(silence(nodes.other, four.init_reboot(ip("10.9.0.1"))), Drop::no_quorum);
  Client6 six(nodes.active, 1);
  six.acquire();
  for (const Type6 type : {Type6::solicit, Type6::request, Type6::renew, Type6::rebind})
    EXPECT_EQ(silence(nodes.other, six.message(type)), Drop::no_quorum);
}

TEST(Grace, RenewsALeaseThatAnotherNodeMayHaveKeptAlive) {
  TwoNodes nodes(site_with("101"));
  Client6 client(nodes.active, 1);
  const Address address = client.acquire();
  nodes.catch_up();
  nodes.cut_off();
  nodes.miss();
  nodes.advance(1000);
  nodes.other.settle();
  EXPECT_EQ(ask(nodes.other, client.message(Type6::renew)).lease().address, address);
  EXPECT_EQ(nodes.reunite(), 0);
  EXPECT_EQ(nodes.active.events_for(address),
            (std::vector{Event::granted, Event::expired, Event::granted}));
  EXPECT_EQ(client.send(Type6::renew).lease().address, address);
}

TEST(Grace, GoesOnAfterAChangeThatIsNotSpooled) {
  TwoNodes nodes(site_with("101"));
  Client4 client(nodes.active, 1);
  const Address address = client.acquire();
  nodes.catch_up();
  nodes.cut_off();
  Network network = default_network();
  network.interfaces.front().addresses.push_back({address, 24});
  nodes.other.follow(network);
  EXPECT_EQ(nodes.other.get().count(Use::draining), 1);
  EXPECT_TRUE(cluster::spooled_changes(nodes.other.store()).empty());
  EXPECT_EQ(ask(nodes.other, client.rebinding()).yiaddr(), address);
}

TEST(Grace, GivesNoLeaseThatOutlastsTheWithholding) {
  TwoNodes nodes(site_with("101", fmt::format(R"([[host]]
    name = "for-ever"
    mac = "{}"
    address = "10.0.0.9"
    lease-time = "infinite")",
                                              to_string(machine(1)))));
  nodes.catch_up();
  nodes.cut_off();
  Client4 client(nodes.other, 1);
  EXPECT_EQ(silence(nodes.other, client.message(Type4::bootp)), Drop::no_quorum);
  EXPECT_EQ(client.acquire_ack().number(option4::lease_time), TwoNodes::grace + 600);
}

TEST(Grace, StartsNoSingleBoot) {
  TwoNodes nodes(site_with("101", "[boot.install]\nbios = \"undionly.kpxe\""));
  nodes.active.change_hosts({.put = {host_json("a", 1, "10.0.0.9")}});
  nodes.active.get().switch_boot({.targets = {{.host = "a", .once = "install"}}});
  nodes.catch_up();
  nodes.catch_up();
  nodes.cut_off();
  Client4 client(nodes.other, 1);
  const Request4 firmware = client.discover().with(60, buffer(bytes_of("PXEClient:Arch:00000")));
  EXPECT_EQ(silence(nodes.other, firmware), Drop::no_quorum);
  EXPECT_EQ(client.acquire(), ip("10.0.0.9"));
}

TEST(Replay, MakesTheEventsOfTheGrace) {
  TwoNodes nodes(site_with("101"));
  nodes.active.change_hosts({.put = {host_json("a", 1, "10.0.0.9")}});
  nodes.catch_up();
  nodes.cut_off();
  nodes.miss();
  Client4 client(nodes.other, 1);
  client.options = {{option4::hostname, buffer(bytes_of("a-name"))}};
  client.acquire();
  nodes.advance(10);
  client.renew();
  client.release();
  EXPECT_EQ(nodes.other.store().head(), nodes.active.store().head());
  nodes.reunite();
  EXPECT_EQ(nodes.active.events_for(client.address),
            (std::vector{Event::granted, Event::renewed, Event::released}));
  EXPECT_EQ(text_of(nodes.active.events().back().attributes[Attribute::hostname]), "a-name");
}

TEST(Replay, EndsNoLeaseThatTheClientMayHaveGotBackElsewhere) {
  TwoNodes nodes(site_with("101"));
  Client4 client(nodes.active, 1);
  client.acquire();
  nodes.catch_up();
  nodes.cut_off();
  nodes.miss();
  nodes.advance(10);
  ask(nodes.other, client.renewing());
  silence(nodes.other, client.releasing());
  client.acquire();
  nodes.reunite();
  EXPECT_EQ(nodes.active.leased(), std::vector{client.address});
}

// Machines ask either node at will, and keep what they were told.
class PartitionTrial {
 public:
  explicit PartitionTrial(Dice& dice) : dice_(dice) {
    for (uint32_t number = 1; number <= 8; ++number) machines_.emplace_back(number);
  }

  void run() {
    for (int round = 0; round < 4; ++round) {
      play(dice_.below(40), false);
      nodes_.catch_up();
    }
    play(dice_.below(10), false);
    nodes_.cut_off();
    play(dice_.below(10), true);
    nodes_.miss();
    play(150, true);
    EXPECT_EQ(nodes_.reunite(), 0);
    for (const auto& [address, promise] : promises_) {
      if (promise.until <= nodes_.active.now()) continue;
      const Record row = nodes_.active.row(address).value();
      EXPECT_TRUE(row.is_lease() && row.mac == promise.mac && row.ends >= promise.until) << row;
    }
    nodes_.catch_up();
    EXPECT_EQ(nodes_.active.get().count(Use::withheld), 0);
    play(40, false);
  }

 private:
  struct Promise {
    Mac mac;
    Seconds until = 0;
  };

  void play(size_t moves, bool is_cut) {
    for (; moves != 0 && !testing::Test::HasFailure(); --moves) {
      TestServer& node = is_cut && dice_.below(2) == 0 ? nodes_.other : nodes_.active;
      Machine4& client = machines_[dice_.below(machines_.size())];
      const size_t move = dice_.below(40);
      EXPECT_TRUE(!mirror_ || mirror_->catch_up(confirmed()));
      if (move < 14) {
        start_over(node, client);
      } else if (move < 23 && holds(client)) {
        hear(client, last_reply(node, client.rebinding()));
      } else if (move < 29 && holds(client)) {
        promises_.erase(client.address);
        last_reply(node, move < 28 ? client.releasing() : client.declining());
      } else if (move >= 29 && move < 35) {
        nodes_.advance(static_cast<Seconds>(dice_.below(move < 34 ? 10 : 400)));
      } else if (move >= 35 && move < 38) {
        change_host();
      } else if (move == 38) {
        nodes_.report(nodes_.active.options().others.value());
      } else if (move == 39) {
        take_over();
      }
    }
  }

  // A request that was held aside may be answered along with this one.
  static std::optional<Reply4> last_reply(TestServer& node, const Request4& request) {
    std::optional<Reply4> own;
    for (const Buffer& frame : node.send(request.frame())) {
      if (Reply4 reply(frame); reply.field(bootp::chaddr, 6) == request.chaddr) own = reply;
    }
    return own;
  }

  bool holds(const Machine4& client) {
    const Promise& promise = promises_[client.address];
    return promise.mac == client.mac && promise.until > nodes_.active.now();
  }

  void start_over(TestServer& node, Machine4& client) {
    const std::optional<Reply4> offer = last_reply(node, client.discover());
    if (!offer || offer->type() != Type4::offer) return;
    if (holds(client) && client.address != offer->yiaddr()) promises_.erase(client.address);
    hear(client, last_reply(node, client.selecting(*offer)));
  }

  void hear(Machine4& client, const std::optional<Reply4>& reply) {
    if (!reply) return;
    if (reply->type() != Type4::ack) {
      if (holds(client)) promises_.erase(client.address);
      return;
    }
    client.address = reply->yiaddr();
    Promise& promise = promises_[client.address];
    EXPECT_TRUE(promise.mac == client.mac || promise.until <= nodes_.active.now())
        << client.address << " goes to " << client.mac << ", and " << promise.mac << " has it";
    promise = {client.mac, nodes_.active.now() + reply->number(option4::lease_time)};
  }

  void change_host() {
    const std::string address = dice_.below(2) == 0 ? "10.0.0.9" : "10.0.0.100";
    const std::string name = fmt::format("host-{}", dice_.below(2));
    const auto number = static_cast<uint32_t>(1 + dice_.below(machines_.size()));
    try {
      nodes_.active.change_hosts(
          dice_.below(3) == 0 ? server::HostChange{.remove = {name}}
                              : server::HostChange{.put = {host_json(name, number, address)}});
    } catch (const server::ChangeRejected&) {
      return;  // the other host has the machine or the address
    }
  }

  Seq confirmed() { return nodes_.active.options().others.value().confirmed_by_all; }

  // Every second one has a standby's tables.
  void take_over() {
    TestServer& active = nodes_.active;
    active.take_over(mirror_ ? std::move(*mirror_).release() : nullptr);
    EXPECT_EQ(active.get().count(Use::active) + active.get().count(Use::draining),
              active.leased().size());
    if (mirror_) return mirror_.reset();
    mirror_.emplace(active.store(), active.clock(), active.worker_pool_options(),
                    with_own_addresses(default_network()), confirmed());
  }

  Dice& dice_;
  TwoNodes nodes_{site_with("104")};
  std::optional<server::TableMirror> mirror_;
  std::vector<Machine4> machines_;
  std::map<Address, Promise> promises_;
};

TEST(Grace, NoAddressHasTwoHoldersAndNoLeaseIsLost) {
  for_each_seed(40, [](Dice& dice) { PartitionTrial(dice).run(); });
}

}  // namespace
}  // namespace leasehold::test
