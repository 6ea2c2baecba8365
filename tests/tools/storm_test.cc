#include <gtest/gtest.h>

#include <set>

#include "tools/leasestorm/checksum.h"
#include "tools/leasestorm/neighbours.h"

namespace leasehold::storm {
namespace {

using namespace std::chrono_literals;

constexpr Mac server_mac{{2, 0, 0, 0, 0, 1}};
constexpr uint32_t lease_time_s = 600;

Address ip(std::string_view text) { return Address::parse(text).value(); }

// What a scripted server says. It speaks to relays only.
struct Answer {
  Address address;  // None: a refusal.
  std::function<void(Buffer&)> tamper = [](Buffer&) {};
};

// Turns the request round, and so echoes whatever it holds.
Buffer reply_v4(Bytes request, Address address) {
  const uint8_t type = !address ? 6 : request[242] == 1 ? 2 : 5;
  Buffer reply(request.begin(), request.end());
  reply[0] = 2;
  store_be32(&reply[16], address.as_v4());
  reply[242] = type;
  reply.insert(reply.begin() + 243, {54, 4, 10, 0, 0, 1, 51, 4, 0, 0, 0, 0});
  store_be32(&reply[251], lease_time_s);
  return reply;
}

Buffer reply_v6(Bytes request, Address address) {
  const size_t inner = 54 + load_be16(&request[36]);  // Past the relay's header and options.
  const size_t client_id_end = inner + 8 + load_be16(&request[inner + 6]);
  Buffer reply(max_request_size);
  FrameWriter out(reply.data());
  out.bytes(request.first(client_id_end));
  out.u16(2).u16(10).u16(3).u16(1).mac(server_mac);
  out.u16(3).u16(address ? 40 : 12).u32(1).zeros(8);
  if (address) out.u16(5).u16(24).v6(address).u32(lease_time_s).u32(lease_time_s);
  reply.resize(out.at() - reply.data());
  reply[0] = 13;
  reply[inner] = request[inner] == 1 ? 2 : 7;
  store_be16(&reply[inner - 2], reply.size() - inner);
  return reply;
}

class Storm : public testing::TestWithParam<Family> {
 protected:
  bool v4() const { return GetParam() == Family::v4; }
  Address host(unsigned number) const { return Address(plan.first_subnet.address.bits() + number); }
  const RunCounters& tally() { return fleet().tally(); }

  // Made at first use, so that a test can change the plan before.
  Fleet& fleet() {
    if (!fleet_) fleet_.emplace(plan, [this](Mac, Address a, uint32_t) { acked.push_back(a); });
    return *fleet_;
  }

  Buffer next_request() {
    std::array<uint8_t, max_request_size> frame{};
    return {frame.data(), frame.data() + fleet().next_request(frame, now)};
  }

  Buffer reply_to(const Buffer& frame, const Answer& answer) const {
    const ReceivedDatagram request = read_datagram(frame, UdpChecksum::finished).value();
    EXPECT_TRUE(request.checksums_hold);
    Buffer payload = (v4() ? reply_v4 : reply_v6)(request.payload, answer.address);
    answer.tamper(payload);
    Buffer reply(headers_size(GetParam()));
    reply.insert(reply.end(), payload.begin(), payload.end());
    finish_datagram(reply.data(), reply.data() + reply.size(), request.to, request.from);
    return reply;
  }

  void deliver(const Buffer& frame) { fleet().receive(frame, UdpChecksum::finished, now); }
  void answer(const Answer& answer) { deliver(reply_to(next_request(), answer)); }

  void lease(Address address) {
    answer({address});
    answer({address});
  }

  LoadPlan plan{.family = GetParam(),
                .clients = 2,
                .links = 1,
                .first_subnet = Prefix::parse(v4() ? "10.64.0.0/24" : "fd00:1::/64").value(),
                .server = ip(v4() ? "10.0.0.1" : "fd00::1"),
                .relay_mac = {{2, 0, 0, 0, 0, 2}},
                .turns = 2,
                .window = 1};
  Time now{};
  std::vector<Address> acked;

 private:
  std::optional<Fleet> fleet_;
};

INSTANTIATE_TEST_SUITE_P(, Storm, testing::Values(Family::v4, Family::v6),
                         [](const auto& test) { return test.param == Family::v4 ? "v4" : "v6"; });

TEST_P(Storm, CorrectServerPassesWithEveryShape) {
  plan.shape = ClientType::mixed;
  plan.turns = plan.clients = shape_count;
  for (unsigned i = 0; i < shape_count; ++i) lease(host(10 + i));
  EXPECT_TRUE(fleet().finished());
  EXPECT_EQ(tally().violation_count(), 0);
  EXPECT_EQ(acked, (std::vector{host(10), host(11), host(12), host(13)}));
}

TEST_P(Storm, VariedFleetHasManySizesAndPassesACorrectServer) {
  plan.shape = ClientType::varied;
  plan.links = 5;
  plan.first_subnet.length -= 8;
  plan.turns = plan.clients = 2000;
  const Shuffle order(plan.clients, plan.seed);
  std::set<size_t> sizes;
  for (uint32_t turn = 0; turn < plan.clients; ++turn) {
    const Address address(plan.relay_of(plan.link_of(order.item_at(turn))).bits() + 1 + turn);
    answer({address});
    const Buffer request = next_request();
    sizes.insert(request.size());
    deliver(reply_to(request, {address}));
  }
  EXPECT_EQ(tally().leases, plan.clients);
  EXPECT_EQ(tally().violation_count(), 0);
  EXPECT_GE(sizes.size(), 40);
}

TEST_P(Storm, AnyChangedByteOfATextCircuitIdIsCaught) {
  plan.shape = ClientType::varied;
  plan.links = 5;
  plan.clients = 1;
  plan.first_mac += 3;  // Its relay writes "xe-0/1/17.0:vlan-100".
  const Buffer request = next_request();
  const size_t at = text_of(request).find("xe-0/") - headers_size(GetParam());
  for (size_t i = 0; i < 20; ++i) {
    deliver(reply_to(request,
                     {host(10), [&](Buffer& reply) { reply.at(at + i + (v4() ? 12 : 0)) ^= 1; }}));
  }
  EXPECT_EQ(tally().count(Violation::wrong_echo), 20);
}

TEST(StormChecksum, AgreesWithAPlainSumAtEveryLength) {
  Buffer bytes;
  uint32_t plain = 0;
  for (size_t at = 0; at < 1500; ++at) {
    bytes.push_back(at % 3 == 0 ? 0xff : at * 37);
    plain += bytes.back() << (at % 2 == 0 ? 8 : 0);
    plain = (plain & 0xffff) + (plain >> 16);
    ASSERT_EQ(__builtin_bswap16(complement(sum(bytes))), plain ^ 0xffff) << bytes.size();
  }
}

TEST_P(Storm, FreshTallyKeepsLeasesAndViolations) {
  plan.mode = Mode::renew;
  lease(host(10));
  lease(host(10));
  fleet().start_afresh(1, now);
  answer({host(10)});
  EXPECT_TRUE(fleet().finished());
  EXPECT_EQ(tally().leases, 0);
  EXPECT_EQ(tally().renewals, 1);
  EXPECT_GE(tally().count(Violation::duplicate_address), 1);
  EXPECT_FALSE(tally().first_violations.empty());
}

TEST_P(Storm, EchoTakesTwoRoundTripsATurn) {
  plan.mode = Mode::echo;
  for (int trip = 0; trip < 4; ++trip) deliver(next_request());
  EXPECT_TRUE(fleet().finished());
  EXPECT_EQ(tally().completed, 2);
  EXPECT_EQ(tally().violation_count(), 0);
}

TEST_P(Storm, AddressAcknowledgedToTwoClientsIsCaught) {
  lease(host(10));
  now += 598s;
  lease(host(10));
  EXPECT_EQ(tally().count(Violation::duplicate_address), 1);
  EXPECT_NE(tally().first_violations.at(0).find(to_string(host(10))), std::string::npos);
}

TEST_P(Storm, ExpiredAddressMayGoToAnother) {
  lease(host(10));
  now += 600s;
  lease(host(10));
  EXPECT_EQ(tally().leases, 2);
  EXPECT_EQ(tally().violation_count(), 0);
}

TEST_P(Storm, ReleasedAddressMayGoToAnother) {
  plan.mode = Mode::release;
  lease(host(10));
  const Buffer release = next_request();
  if (!v4()) deliver(reply_to(release, {}));
  lease(host(10));
  EXPECT_EQ(tally().leases, 2);
  EXPECT_EQ(tally().violation_count(), 0);
}

TEST_P(Storm, RenewalKeepsTheAddressTaken) {
  plan.mode = Mode::renew;
  plan.turns = 4;
  lease(host(10));
  lease(host(11));
  now += 500s;
  answer({host(10)});
  now += 500s;
  lease(host(10));
  EXPECT_EQ(tally().renewals, 1);
  EXPECT_EQ(tally().count(Violation::duplicate_address), 1);
}

TEST_P(Storm, BadUdpChecksumIsCaughtUnlessTheKernelLeftItUnfinished) {
  Buffer offer = reply_to(next_request(), {host(10)});
  offer[headers_size(GetParam()) - 1] ^= 1;
  deliver(offer);
  EXPECT_EQ(tally().count(Violation::bad_checksum), 1);
  EXPECT_EQ(tally().offer_latency.count(), 0);

  fleet().receive(offer, UdpChecksum::unfinished, now);
  EXPECT_EQ(tally().violation_count(), 1);
  EXPECT_EQ(tally().offer_latency.count(), 1);
}

TEST_P(Storm, OnlyIpv4MayOmitTheUdpChecksum) {
  Buffer offer = reply_to(next_request(), {host(10)});
  store_be16(&offer[headers_size(GetParam()) - 2], 0);
  deliver(offer);
  EXPECT_EQ(tally().count(Violation::bad_checksum), v4() ? 0 : 1);
}

TEST_P(Storm, WrongXidIsCaught) {
  answer({host(10), [&](Buffer& reply) { reply[v4() ? 5 : 59] ^= 1; }});
  EXPECT_EQ(tally().count(Violation::wrong_xid), 1);
}

TEST_P(Storm, ChangedRelayOptionIsCaught) {
  answer({host(10), [&](Buffer& reply) {
            const size_t circuit_id = text_of(reply).find("\x52\x0c\x01\x04") + 4;
            reply[v4() ? circuit_id : 38] ^= 1;
          }});
  EXPECT_EQ(tally().count(Violation::wrong_echo), 1);
}

TEST_P(Storm, ReplyToTheWrongPortIsCaught) {
  Buffer offer = reply_to(next_request(), {host(10)});
  store_be16(&offer[headers_size(GetParam()) - 6], v4() ? 68 : 546);
  fleet().receive(offer, UdpChecksum::unfinished, now);
  EXPECT_EQ(tally().count(Violation::wrong_destination), 1);
}

TEST_P(Storm, AddressOfAnotherLinkIsCaught) {
  plan.clients = 1;
  plan.links = 2;
  answer({Address(plan.relay_of(1).bits() + 9)});
  EXPECT_EQ(tally().count(Violation::wrong_address), 1);
}

TEST_P(Storm, ReplyCutShortAnywhereIsMalformed) {
  plan.shape = ClientType::ipxe;  // Its requests are too long to be padded.
  const Buffer request = next_request();
  const size_t whole = reply_to(request, {host(10)}).size() - headers_size(GetParam());
  for (size_t size = 0; size < whole; ++size) {
    deliver(reply_to(request, {host(10), [&](Buffer& reply) { reply.resize(size); }}));
  }
  EXPECT_EQ(tally().count(Violation::malformed), whole);
}

TEST_P(Storm, RefusalEndsTheTurnWithoutViolation) {
  answer({host(10)});
  answer({});
  EXPECT_EQ(tally().refused, 1);
  EXPECT_EQ(tally().violation_count(), 0);
  EXPECT_TRUE(acked.empty());
}

TEST_P(Storm, UnansweredMessageIsRepeatedThenLost) {
  plan.turns = plan.retries = 1;
  const Buffer first = next_request();
  EXPECT_TRUE(next_request().empty());
  now = fleet().next_due();
  EXPECT_EQ(now, plan.timeout);
  EXPECT_EQ(next_request(), first);
  now = fleet().next_due();
  EXPECT_TRUE(next_request().empty());
  EXPECT_EQ(tally().lost, 1);

  deliver(reply_to(first, {host(10)}));
  EXPECT_EQ(tally().late, 1);
  EXPECT_TRUE(fleet().finished());
}

TEST_P(Storm, LatencyCountsFromTheFirstTransmission) {
  next_request();
  now += 1s;
  answer({host(10)});
  const Buffer request = next_request();
  now += 3ms;
  deliver(reply_to(request, {host(10)}));
  EXPECT_EQ(tally().offer_latency.percentile(1), 1s);
  EXPECT_EQ(tally().ack_latency.percentile(1), 3ms);
}

TEST_P(Storm, RateSpacesTheTurnsAndTheWindowCapsThem) {
  plan.turns = plan.clients = 100;
  plan.window = 8;
  plan.rate = 100;
  const auto started_by = [&](Time time) {
    for (now = time; !next_request().empty();) continue;
    return tally().started;
  };
  EXPECT_EQ(started_by(45ms), 5);
  EXPECT_EQ(fleet().next_due(), 50ms);
  EXPECT_EQ(started_by(500ms), 8);
}

TEST_P(Storm, SeedDecidesTheOrderAndEveryClientGetsATurn) {
  plan.turns = plan.window = plan.clients = 50;
  const auto requests_with = [&](uint64_t seed) {
    plan.seed = seed;
    Fleet seeded(plan);
    std::vector<std::array<uint8_t, max_request_size>> frames(plan.clients);
    for (auto& frame : frames) seeded.next_request(frame, now);
    return frames;
  };
  const auto frames = requests_with(1);
  EXPECT_EQ(std::set(frames.begin(), frames.end()).size(), 50);
  EXPECT_EQ(frames, requests_with(1));
  EXPECT_NE(frames, requests_with(2));
}

TEST_P(Storm, NeighboursAnswerForTheRelaysAlone) {
  plan.links = 3;
  Neighbours relays(plan, fleet());
  const auto mac_found_for = [&](Address address) {
    LoadPlan other = plan;
    other.source = plan.server;
    other.server = address;
    other.relay_mac = server_mac;
    Neighbours asker(other, fleet());
    std::array<uint8_t, max_request_size> question{}, reply{};
    const size_t size =
        relays.receive({question.data(), asker.ask_for_server(question)}, reply, now);
    asker.receive({reply.data(), size}, question, now);
    return asker.server_mac();
  };
  EXPECT_EQ(mac_found_for(plan.relay_of(2)), plan.relay_mac);
  EXPECT_EQ(mac_found_for(plan.relay_of(3)), Mac());
  EXPECT_EQ(mac_found_for(host(10)), Mac());
}

TEST(StormShuffle, UndoesItselfAtEverySize) {
  for (uint32_t count = 1; count < 300; ++count) {
    const Shuffle order(count, count);
    for (uint32_t position = 0; position < count; ++position) {
      ASSERT_LT(order.item_at(position), count);
      ASSERT_EQ(order.position_of(order.item_at(position)), position);
    }
  }
}

TEST(StormAckedAddresses, AgreesWithAMapAsItGrows) {
  AckedAddresses lease_manager(1, 0);
  std::map<Address, uint32_t> holders;
  for (uint32_t client = 0; client < 20'000; ++client) {
    const uint64_t dice = hash_of(client);
    const Address address(Uint128{dice % 40} << 64 | (dice >> 32) % 1000);
    const auto known = holders.find(address);
    const auto last = known == holders.end() ? std::nullopt : std::optional(known->second);
    ASSERT_EQ(lease_manager.last_holder(address), last);
    ASSERT_EQ(lease_manager.record(address, client), last);
    holders[address] = client;
  }
}

TEST(StormFrame, ChecksumsAreThoseOfRfc1071) {
  Buffer frame(headers_size(Family::v4) + 1, 0xab);
  finish_datagram(frame.data(), frame.data() + frame.size(), {{}, ip("10.0.0.1"), 67},
                  {{}, ip("10.0.0.2"), 68});
  EXPECT_EQ(load_be16(&frame[24]), 0x66ce);
  EXPECT_EQ(load_be16(&frame[40]), 0x4052);
  frame[25] ^= 1;
  EXPECT_FALSE(read_datagram(frame, UdpChecksum::unfinished).value().checksums_hold);
}

TEST(StormHistogram, PercentilesErrUpwardsByAtMostOneSixtyFourth) {
  LatencyHistogram histogram;
  for (int i = 1; i <= 1000; ++i) histogram.add(i * 1ms);
  EXPECT_GE(histogram.percentile(0.5), 500ms);
  EXPECT_LE(histogram.percentile(0.5), 508ms);
  EXPECT_GE(histogram.percentile(0.9), 900ms);
  EXPECT_LE(histogram.percentile(0.9), 915ms);
  EXPECT_EQ(histogram.percentile(1), 1000ms);
}

}  // namespace
}  // namespace leasehold::storm
