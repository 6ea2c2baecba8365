#include <net/if.h>

#include "control/services/neighbours/listener.h"
#include "control/sys/network/watcher.h"
#include "dataplane/wire/checksum.h"
#include "tests/dataplane/runtime/private_network.h"

namespace leasehold {
namespace {

constexpr Mac machine = {{2, 0, 0, 0, 0, 7}};
constexpr Mac other = {{2, 0, 0, 0, 0, 8}};

Address at(std::string_view text) { return Address::parse(text).value(); }

Buffer with(Buffer bytes, size_t offset, uint8_t value) {
  bytes.at(offset) = value;
  return bytes;
}

Buffer arp(std::string_view from = "10.0.0.7") {
  return services::write_question({at(from), machine}, at("10.0.0.9"));
}

Buffer solicitation(std::string_view from = "fd00::7") {
  return services::write_question({at(from), machine}, at("fd00::9"));
}

// Offsets in a frame of neighbour discovery.
enum : uint8_t {
  source_mac = 6,
  length = 18,
  hop_limit = 21,
  source = 22,
  type = 54,
  code = 55,
  checksum = 56,
  flags = 58,
  target = 62,
  option = 78,
};

// With the right length and checksum, so that only the fault under test is in it.
Buffer sealed(Buffer frame) {
  store_be16(&frame[length], frame.size() - type);
  store_be16(&frame[checksum], 0);
  const uint64_t sum = sum_words(Bytes(frame).subspan(source)) + load<uint16_t>(&frame[length]);
  store<uint16_t>(&frame[checksum], ~fold(sum + __builtin_bswap16(58)));
  return frame;
}

Buffer advertisement() { return sealed(with(with(solicitation(), type, 136), option, 2)); }

TEST(Claims, ArpRequestsAndRepliesClaimTheirSender) {
  EXPECT_EQ(services::read_claim(arp()), services::Claim(at("10.0.0.7"), machine));
  EXPECT_EQ(services::read_claim(with(arp(), 21, 2)), services::Claim(at("10.0.0.7"), machine));
}

TEST(Claims, SolicitationClaimsItsSourceAndAdvertisementItsTarget) {
  EXPECT_EQ(services::read_claim(solicitation()), services::Claim(at("fd00::7"), machine));
  EXPECT_EQ(services::read_claim(advertisement()), services::Claim(at("fd00::9"), machine));
}

TEST(Claims, MacComesFromTheOptionElseFromTheFrame) {
  Buffer frame = with(advertisement(), source_mac + 5, 8);
  EXPECT_EQ(services::read_claim(frame), services::Claim(at("fd00::9"), machine));
  frame.resize(option);
  EXPECT_EQ(services::read_claim(sealed(frame)), services::Claim(at("fd00::9"), other));
}

TEST(Claims, TestsWhetherAnAddressIsFreeClaimNothing) {
  EXPECT_FALSE(services::read_claim(arp("0.0.0.0")));
  Buffer frame = solicitation("::");
  frame.resize(option);
  EXPECT_FALSE(services::read_claim(sealed(frame)));
}

TEST(Claims, PaddingIsIgnoredAndEveryTruncationRefused) {
  for (Buffer frame : {arp(), solicitation(), advertisement()}) {
    for (auto end = frame.begin(); end != frame.end(); ++end)
      EXPECT_FALSE(services::read_claim(Buffer(frame.begin(), end))) << end - frame.begin();
    frame.resize(frame.size() + 18, 0xaa);
    EXPECT_TRUE(services::read_claim(frame));
  }
}

TEST(Claims, InvalidArpClaimsNothing) {
  for (size_t offset = 12; offset < 22; ++offset)
    EXPECT_FALSE(services::read_claim(with(arp(), offset, 9))) << offset;
  EXPECT_FALSE(services::read_claim(with(arp(), 22, 1))) << "a group's MAC";
  EXPECT_FALSE(services::read_claim(arp("224.0.0.1")));
  EXPECT_FALSE(services::read_claim(arp("255.255.255.255")));
}

TEST(Claims, InvalidDiscoveryClaimsNothing) {
  const std::vector<std::pair<size_t, uint8_t>> faults = {
      {hop_limit, 254}, {code, 1}, {type, 134}, {target, 0xff}, {option + 1, 0}, {option + 1, 2}};
  for (const Buffer& frame : {solicitation(), advertisement()}) {
    ASSERT_EQ(sealed(frame), frame);
    for (const auto& [offset, value] : faults)
      EXPECT_FALSE(services::read_claim(sealed(with(frame, offset, value)))) << offset;
    EXPECT_FALSE(services::read_claim(with(frame, checksum, frame[checksum] ^ 1)));
    EXPECT_FALSE(services::read_claim(sealed(Buffer(frame.begin(), frame.begin() + option - 1))));
  }
  EXPECT_FALSE(services::read_claim(sealed(with(advertisement(), flags, 0x40))))
      << "solicited, to a group";
  EXPECT_FALSE(services::read_claim(solicitation("::ffff:10.0.0.7")));
}

TEST(Echoes, OnlyAWholeReplyWithOurIdentifierIsAnAnswer) {
  const auto in_ip = [](const std::string& icmp) {
    return parse_hex("45" + std::string(38, '0') + icmp).value();
  };
  const Buffer reply = in_ip("0000edcb12340000");
  EXPECT_TRUE(services::is_echo_reply(Family::v4, reply, 0x1234));
  EXPECT_FALSE(services::is_echo_reply(Family::v4, reply, 0x1235));
  EXPECT_FALSE(services::is_echo_reply(Family::v4, in_ip("0000edcc12340000"), 0x1234))
      << "checksum";
  EXPECT_FALSE(services::is_echo_reply(Family::v4, in_ip("0300eacb12340000"), 0x1234))
      << "unreachable";
  for (auto end = reply.begin(); end != reply.end(); ++end)
    EXPECT_FALSE(services::is_echo_reply(Family::v4, Buffer(reply.begin(), end), 0x1234));
  const Buffer request6 = services::write_echo_request(Family::v6, 0x1234);
  EXPECT_FALSE(services::is_echo_reply(Family::v6, request6, 0x1234));
  EXPECT_TRUE(services::is_echo_reply(Family::v6, with(request6, 0, 129), 0x1234));
}

class Heard {
 public:
  services::NeighbourListener::Callback callback() {
    return [this](Address address, Mac mac) {
      const std::scoped_lock lock(mutex_);
      claims_.push_back({address, mac});
    };
  }
  bool has(std::string_view address) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count(claims_, services::Claim(at(address), machine)) != 0;
  }

 private:
  std::mutex mutex_;
  std::vector<services::Claim> claims_;
};

class Sockets : public PrivateNetwork {
 protected:
  void SetUp() override {
    PrivateNetwork::SetUp();
    if (IsSkipped()) return;
    ip("address add 10.0.0.1/8 dev server");
    prober.emplace();
    listener.emplace(*prober, seen.callback(), answered.callback());
    listener->follow(network());
  }

  static Network network() { return sys::read_network(std::vector<std::string>{"server"}); }

  static void send(const Buffer& frame, size_t times = 1) {
    const sys::FrameSender sender;
    const Interface client = {.kernel_index = if_nametoindex("client")};
    for (size_t count = 0; count < times; ++count) sender.send(client, frame);
  }

  static Buffer reply_to(Mac mac, std::string_view from) {
    Buffer frame = with(arp(from), 21, 2);
    store(frame.data(), mac);
    return frame;
  }

  Heard seen;
  Heard answered;
  std::optional<services::SocketProber> prober;
  std::optional<services::NeighbourListener> listener;
};

TEST_F(Sockets, OnlyRepliesToUsAreAnswers) {
  send(reply_to(network().interfaces[0].mac, "10.0.0.5"));
  send(reply_to(other, "10.0.0.6"));
  send(solicitation());
  send(advertisement());

  EXPECT_TRUE(eventually([&] { return answered.has("10.0.0.5") && seen.has("fd00::9"); }));
  EXPECT_TRUE(seen.has("10.0.0.6") && seen.has("fd00::7"));
  EXPECT_FALSE(answered.has("10.0.0.6") || seen.has("10.0.0.5"));
}

TEST_F(Sockets, OwnFramesAndThoseOfOtherVlansAreNotHeard) {
  sys::FrameSender().send(network().interfaces[0], arp("10.0.0.4"));
  send(arp("10.0.0.1"));
  Buffer tagged = arp("10.0.0.5");
  tagged.insert(tagged.begin() + 12, {0x81, 0, 0, 5});
  send(tagged);
  send(arp());

  EXPECT_TRUE(eventually([&] { return seen.has("10.0.0.7"); }));
  EXPECT_FALSE(seen.has("10.0.0.1") || seen.has("10.0.0.4") || seen.has("10.0.0.5"));
}

TEST_F(Sockets, AnswerGetsThroughAFloodThatOverflowsTheQueue) {
  const Buffer answer = reply_to(network().interfaces[0].mac, "10.0.0.5");
  send(arp(), 20'000);
  send(answer);

  EXPECT_TRUE(eventually([&] { return answered.has("10.0.0.5"); }));
}

TEST_F(Sockets, InterfaceThatIsMadeAgainIsHeardAgain) {
  ip("link delete server");
  ip("link add server up type veth peer name client");
  ip("link set client up");
  listener->follow(network());

  EXPECT_TRUE(eventually([&] {
    send(arp());
    return seen.has("10.0.0.7");
  }));
}

TEST_F(Sockets, ProbesOnTheWireLeaveTheKernelsNeighbourTableAlone) {
  Topology topology;
  topology.attachments.push_back({network().interfaces[0]});
  topology.index();
  size_t sent = 0;
  for (uint32_t number = 0; number < 2000; ++number)
    sent +=
        prober->send(Address::v4(0x0a010000 + number), topology) == server::Sending::sent ? 1 : 0;

  EXPECT_GT(sent, 1024);
  ip("-4 neighbour show nud all dev server | wc -l | grep -qx 0");
}

TEST_F(Sockets, EchoNeedsARouteAndIsRationedWithoutAGateway) {
  services::Pinger& pinger = prober->pinger(Family::v4);
  EXPECT_FALSE(pinger.send(at("192.0.2.1")));

  uint32_t sent = 0;
  while (sent < 1024 && pinger.send(Address::v4(0x0a010000 + sent))) ++sent;
  EXPECT_GE(sent, 50);
  EXPECT_LT(sent, 256);

  ip("neighbour add 10.0.0.2 lladdr 02:00:00:00:00:07 dev server");
  ip("route add 192.0.2.0/24 via 10.0.0.2");
  for (int count = 0; count < 100; ++count) EXPECT_TRUE(pinger.send(at("192.0.2.1")));
}

}  // namespace
}  // namespace leasehold
