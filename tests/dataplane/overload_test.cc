#include "tests/dataplane/fixture4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

class Rates : public Fixture4 {
 protected:
  size_t answers_to(const Buffer& frame, size_t copies) {
    server.deliver_burst(std::vector(copies, frame));
    return server.take_replies().size();
  }

  Buffer discover_from(uint32_t number, const std::string& circuit, const std::string& remote) {
    const Buffer information = join({tlv(1, text(circuit)), tlv(2, text(remote))});
    return Machine4(number).discover().with(82, information).via(relay).frame();
  }
};

TEST_F(Rates, ClientGetsAHundredAnswersInEachSecond) {
  EXPECT_EQ(answers_to(a.discover().frame(), 150), 100U);
  EXPECT_EQ(server.drops(Drop::client_too_fast), 50U);
  EXPECT_EQ(b.acquire(), at(101));
  server.advance(1);
  EXPECT_EQ(a.acquire(), at(100));
}

TEST_F(Rates, ClientRateIsASettingForBothFamilies) {
  server.apply("[limits]\nclient-rate = 3\n" + subnet("fd00::/64") + pool("fd00::100-fd00::1ff"));
  EXPECT_EQ(answers_to(Client6(server, 1).message(Type6::solicit).frame(), 10), 3U);
  server.apply("[limits]\nclient-rate = 0\n" + direct());
  EXPECT_EQ(answers_to(a.discover().frame(), 500), 500U);
}

TEST_F(Rates, NoisyClientStaysLimitedInACrowdThatIsNot) {
  server.apply(subnet("10.0.0.0/16", "probe = false") + pool("10.0.1.0-10.0.99.0"));
  constexpr uint32_t crowd = 10'000;
  for (uint32_t number = 10; number < 10 + crowd; ++number) {
    server.deliver_burst(std::array{a.discover().frame(), Machine4(number).discover().frame()});
  }
  const std::vector<Buffer> replies = server.take_replies();
  const auto is_noisy = [&](const Buffer& reply) {
    return Reply4(reply).field(bootp::chaddr, 6) == wire(a.mac);
  };
  const auto noisy = static_cast<size_t>(std::ranges::count_if(replies, is_noisy));
  EXPECT_LT(noisy, 120U);
  EXPECT_EQ(replies.size() - noisy, crowd);
}

TEST_F(Rates, SwitchPortThatInventsMacsDelaysNoOtherPort) {
  server.apply("[limits]\nswitch-port-rate = 5\n" + direct() + relayed());
  for (uint32_t number = 1; number <= 50; ++number)
    server.deliver(discover_from(number, "swp1", "leaf-1"));
  EXPECT_EQ(server.take_replies().size(), 5U);
  EXPECT_EQ(server.drops(Drop::switch_port_too_fast), 45U);
  EXPECT_EQ(answers_to(discover_from(51, "swp2", "leaf-1"), 1), 1U);
  EXPECT_EQ(answers_to(discover_from(52, "swp1", "leaf-2"), 1), 1U);
  EXPECT_EQ(answers_to(a.discover().frame(), 20), 20U);
}

class Overload : public testing::Test {
 protected:
  static constexpr uint32_t holder_count = 1000;

  Overload() {
    for (uint32_t number = 1; number <= holder_count; ++number)
      holders.emplace_back(server, number).acquire();
    server.advance(20);
  }

  // Sends without a commit until one is dropped, and returns how many were not.
  size_t fill(const std::function<Request4()>& next) {
    size_t admitted = 0;
    for (server.deliver(next().frame()); server.last_drop() == Drop::none; ++admitted)
      server.deliver(next().frame());
    return admitted;
  }
  size_t fill_with_newcomers() {
    return fill([&] { return Machine4(++last_).discover().with(80, Buffer()); });
  }
  size_t fill_with_follow_ups() {
    return fill([&] {
      const Client4& holder = holders.at(turn_++);
      return holder.init_reboot(holder.address);
    });
  }
  size_t fill_with_renewals() {
    return fill([&] { return holders.at(turn_++).renewing(); });
  }

  TestServer server{subnet("10.0.0.0/16", "rapid-commit = true") + pool("10.0.1.0-10.0.99.0"),
                    {.queue_bytes = 512 << 10}};
  std::deque<Client4> holders;

 private:
  uint32_t last_ = holder_count;
  size_t turn_ = 0;
};

TEST_F(Overload, FillingQueueKeepsItsLastRoomForRequestsAndThenForRenewals) {
  const size_t newcomers = fill_with_newcomers();
  EXPECT_EQ(server.last_drop(), Drop::overloaded);
  const size_t follow_ups = fill_with_follow_ups();
  EXPECT_EQ(server.last_drop(), Drop::overloaded);
  const size_t renewals = fill_with_renewals();
  EXPECT_EQ(server.last_drop(), Drop::store_busy);
  EXPECT_GT(follow_ups, 100U);
  EXPECT_GT(renewals, 100U);

  server.settle();
  EXPECT_EQ(server.take_replies().size(), newcomers + follow_ups + renewals);
  EXPECT_EQ(server.leased().size(), holder_count + newcomers);
}

TEST_F(Overload, DiskThatIsLateGetsNoMoreThanItCanFinishInTime) {
  server.deliver(holders.back().renewing().frame());
  server.clock().advance(2);
  EXPECT_EQ(1 + fill_with_newcomers(), 192U);
  EXPECT_EQ(fill_with_follow_ups(), 64U);
  EXPECT_EQ(fill_with_renewals(), 64U + 256U);

  server.settle();
  server.advance(1);
  EXPECT_EQ(fill_with_newcomers(), (256U + 576U / 3) * 3 / 4);
}

TEST_F(Overload, CautionEndsTenSecondsAfterTheLastTrouble) {
  server.deliver(holders.back().renewing().frame());
  server.clock().advance(2);
  fill_with_newcomers();
  server.advance(10);
  EXPECT_GT(fill_with_newcomers(), 1000U);
}

}  // namespace
}  // namespace leasehold::test
