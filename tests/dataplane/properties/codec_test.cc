// The server's parsers and writers against those of the tests, which share no code with them.

#include <algorithm>

#include "dataplane/wire/dhcp4_writer.h"
#include "dataplane/wire/dhcp6_writer.h"
#include "tests/dataplane/properties/seeds.h"
#include "tests/support/client4.h"
#include "tests/support/client6.h"

namespace leasehold::test {
namespace {

using Values4 = std::map<uint8_t, Buffer>;

Buffer random_bytes(Dice& dice, size_t size) {
  Buffer bytes(size);
  for (uint8_t& byte : bytes) byte = dice.below(256);
  return bytes;
}

// Global unicast, for IPv6.
Address random_address(Dice& dice, Family family) {
  if (family == Family::v4) return Address::v4(1 + dice.below(UINT32_MAX));
  return Address::v6(join({{0x20}, random_bytes(dice, 15)}).data());
}

// Any but those that give a message its shape.
uint8_t random_code4(Dice& dice) {
  while (true) {
    const uint8_t code = 1 + dice.below(254);
    if (code != option4::overload && code != option4::message_type &&
        code != option4::relay_information)
      return code;
  }
}

// Fills one field with instances and pads, and joins their values as RFC 3396 says.
Buffer random_field(Dice& dice, size_t room, const Buffer& codes, Values4& values) {
  Buffer field;
  while (room - field.size() >= 2 && !dice.one_in(8)) {
    const uint8_t code = codes[dice.below(codes.size())];
    const Buffer part =
        random_bytes(dice, dice.below(std::min<size_t>(room - field.size() - 1, 256)));
    values[code] = join({values[code], part});
    field = join({field, tlv(code, part)});
    if (field.size() < room && dice.one_in(4)) field.push_back(option4::pad);
  }
  if (field.size() < room && !dice.one_in(4)) field.push_back(option4::end);
  return field;
}

Request4 with_split(Request4 request, uint8_t code, Bytes value) {
  for (size_t at = 0; at < value.size(); at += 255)
    request =
        request.with(code, buffer(value.subspan(at, std::min<size_t>(255, value.size() - at))));
  return request;
}

// A payload with the room of headers before it, as a template's sources and its reply need.
struct Padded {
  explicit Padded(const Buffer& payload) : bytes(join({Buffer(vector_size), payload})) {}

  std::span<uint8_t> payload() { return std::span(bytes).subspan(vector_size); }

  Buffer bytes;
};

TEST(Codec, DatagramIsReadAsItWasSealedAndNoChangedPayloadPasses) {
  for_each_seed(500, [](Dice& dice) {
    const Family family = dice.one_in(2) ? Family::v4 : Family::v6;
    const auto endpoint = [&] {
      return Endpoint{random_address(dice, family), machine(dice.below(1000)),
                      static_cast<uint16_t>(dice.below(65536))};
    };
    const auto vlan = static_cast<uint16_t>(dice.one_in(2) ? 0 : dice.below(4095));
    const Packet sent{{endpoint(), endpoint(), vlan}, random_bytes(dice, 1 + dice.below(1400))};
    Buffer frame = sent.frame();

    const Packet read = Packet::read(frame);
    EXPECT_EQ(read.payload, sent.payload);
    EXPECT_EQ(read.vlan, vlan);
    for (const auto end : {&PacketHeaders::from, &PacketHeaders::to}) {
      EXPECT_EQ((read.*end).address, (sent.*end).address);
      EXPECT_EQ((read.*end).mac, (sent.*end).mac);
      EXPECT_EQ((read.*end).port, (sent.*end).port);
    }
    frame[frame.size() - 1 - dice.below(sent.payload.size())] ^= 1 << dice.below(8);
    Datagram datagram;
    EXPECT_EQ(parse_datagram(frame, datagram), Drop::bad_checksum);
  });
}

// A checksum that is added to its payload makes the checksum 0.
TEST(Codec, ChecksumOfZeroIsSentAsNoneInIpv4AndAsAllOnesInIpv6) {
  for_each_seed(1, [](Dice& dice) {
    for (const Family family : {Family::v4, Family::v6}) {
      const Endpoint end{random_address(dice, family), machine(1), 68};
      const auto checksum_with = [&](uint16_t word) {
        const Buffer frame = Packet{{end, end}, be16(word)}.frame();
        return load_be16(&frame[frame.size() - 4]);
      };
      EXPECT_EQ(checksum_with(checksum_with(0)), family == Family::v4 ? 0 : 0xffff);
    }
  });
}

TEST(Codec, Dhcp4OptionsAreReadWholeHoweverTheyAreSplitAndOverloaded) {
  ParsedMessage4 message;  // reused, as a worker's is
  for_each_seed(1000, [&](Dice& dice) {
    Buffer codes(1 + dice.below(40));
    for (uint8_t& code : codes) code = random_code4(dice);
    const uint8_t overload = dice.one_in(2) ? 0 : 1 + dice.below(3);
    Request4 request = Machine4(1).message(Type4(1 + dice.below(8)));
    Values4 values{{option4::message_type, {static_cast<uint8_t>(request.type)}}};
    Values4 unread;
    if (overload != 0) request = request.with(option4::overload, values[52] = {overload});
    request.tail = random_field(dice, dice.below(1200), codes, values);
    request.file = random_field(dice, 128, codes, (overload & 1) != 0 ? values : unread);
    request.sname = random_field(dice, 64, codes, (overload & 2) != 0 ? values : unread);

    const Buffer payload = request.payload();
    ASSERT_EQ(message.parse(payload), Drop::none);
    EXPECT_EQ(message.type(), request.type);
    for (uint8_t code = 1; code < option4::end; ++code) {
      ASSERT_EQ(message.has(code), values.contains(code)) << +code;
      ASSERT_EQ(buffer(message.option(code)), values[code]) << +code;
    }
  });
}

TEST(Codec, Dhcp4RelayInformationIsReadAcrossItsInstances) {
  for_each_seed(300, [](Dice& dice) {
    const Buffer circuit = random_bytes(dice, dice.below(256));
    const Buffer remote = random_bytes(dice, dice.below(256));
    const Address link = random_address(dice, Family::v4);
    std::vector parts = {tlv(1, circuit), tlv(2, remote), tlv(5, wire(link)), tlv(255, {0})};
    std::rotate(parts.begin(), parts.begin() + dice.below(parts.size()), parts.end());
    const Address relay = random_address(dice, Family::v4);
    const Buffer payload = with_split(Machine4(1).discover().via(relay), option4::relay_information,
                                      join({parts[0], parts[1], parts[2], parts[3]}))
                               .payload();

    ParsedMessage4 message;
    ASSERT_EQ(message.parse(payload), Drop::none);
    EXPECT_EQ(message.giaddr(), relay);
    EXPECT_EQ(buffer(message.circuit_id()), circuit);
    EXPECT_EQ(buffer(message.remote_id()), remote);
    EXPECT_EQ(message.link_selection(), link);
  });
}

TEST(Codec, Dhcp4ReplyHoldsJustWhatTheWriterTookWithinItsLimit) {
  for_each_seed(1000, [](Dice& dice) {
    const Buffer echo = random_bytes(dice, dice.one_in(2) ? 0 : dice.below(400));
    Request4 request = with_split(Machine4(1).discover(), option4::relay_information, echo);
    if (dice.one_in(2)) request = request.asking_for({option4::domain_search});
    request.xid = dice.below(UINT32_MAX);
    Padded in(request.payload());
    ParsedMessage4 message;
    ASSERT_EQ(message.parse(in.payload()), Drop::none);

    Padded room(random_bytes(dice, 548 + dice.below(925)));
    const std::span<uint8_t> out = room.payload();
    TemplateDraft draft;
    Writer4 writer(draft, out.size(), message);
    const Buffer file(dice.one_in(2) ? 0 : dice.below(140), 'f');
    const bool has_file = !file.empty() && writer.set_file(std::array{Value(file)});
    if (dice.one_in(2)) writer.allow_overload();
    Padded configured(random_bytes(dice, 1200));
    Values4 taken;
    for (unsigned left = dice.below(30); left != 0; --left) {
      const uint8_t code = random_code4(dice);
      const Extent place(dice.below(600), dice.below(dice.one_in(4) ? 600 : 60));
      const Bytes value = place.in(configured.payload().data());
      // Literal up to some byte, and a hole from there.
      const size_t literal = dice.below(value.size() + 1);
      const std::array parts{Value(value).first(literal),
                             Value(Source::first_layer, place.offset, place.size).after(literal)};
      if (!taken.contains(code) && writer.add(code, parts)) taken[code] = buffer(value);
    }
    const ReplyTemplate written = writer.finish();
    if (!echo.empty() && !written.omits_relay_information) taken[option4::relay_information] = echo;
    ASSERT_LE(written.size, out.size());
    Sources sources(message.header());
    sources[Source::first_layer] = configured.payload().data();
    const size_t size = written.fill(out.data(), sources);
    copy_fixed_fields(out.data(), message);

    const Reply4 reply(Packet{request.headers, buffer(Bytes(out).first(size))}.frame());
    Values4 read;
    for (const uint8_t code : reply.codes()) read[code] = reply.option(code);
    read.erase(option4::overload);
    EXPECT_EQ(read, taken);
    EXPECT_EQ(reply.xid(), request.xid);
    EXPECT_TRUE(!has_file || reply.field(bootp::file, file.size() + 1) == join({file, {0}}));
  });
}

Dhcp6 random_request6(Dice& dice) {
  Dhcp6 request{.type = Type6(1 + dice.below(11)), .xid = dice.below(1 << 24)};
  request = request.with(option6::client_id, random_bytes(dice, 3 + dice.below(128)));
  for (uint32_t left = dice.below(Layout6::max_ias + 1); left != 0; --left) {
    Ia6 ia = dice.one_in(2) ? ia_na(left) : ia_pd(left);
    while (dice.one_in(2)) {
      const uint8_t length = ia.code == option6::ia_pd ? 1 + dice.below(128) : 0;
      ia.leases.push_back({{random_address(dice, Family::v6), length}, 60, 60});
    }
    request = request.with(ia).with(1000 + left, random_bytes(dice, dice.below(20)));
  }
  for (unsigned left = dice.below(dice.one_in(8) ? Layout6::max_relays + 1 : 3); left != 0;
       --left) {
    Relay6 relay{random_address(dice, Family::v6), random_address(dice, Family::v6)};
    if (dice.one_in(2))
      relay.options = {{option6::interface_id, random_bytes(dice, dice.below(9))}};
    request = request.via(relay);
  }
  return request;
}

TEST(Codec, Dhcp6RequestIsReadThroughAllItsRelays) {
  ParsedMessage6 message;
  for_each_seed(500, [&](Dice& dice) {
    const Dhcp6 request = random_request6(dice);
    const Buffer payload = request.payload();
    const bool is_too_long = payload.size() > Layout6::max_size;
    ASSERT_EQ(message.parse(payload), is_too_long ? Drop::long_message : Drop::none);
    if (is_too_long) return;

    Dhcp6 read{.type = message.type(), .xid = message.xid()};
    read = read.with(option6::client_id, buffer(message.client_id()));
    for (const Ia& ia : message.ias()) {
      const uint32_t iaid = message.iaid(ia);
      Ia6 copy = ia.is_prefix ? ia_pd(iaid) : ia_na(iaid);
      message.for_each_listed(ia, [&](Prefix listed) { copy.leases.push_back({listed, 60, 60}); });
      read = read.with(copy).with(1000 + iaid, buffer(message.find(1000 + iaid).value()));
    }
    for (const RelayLayer& layer : message.relays()) {
      Relay6 relay{message.address_at(layer.link_address()),
                   message.address_at(layer.peer_address()),
                   {},
                   layer.hops};
      if (layer.interface_id.is_present())
        relay.options = {{option6::interface_id, buffer(message.at(layer.interface_id))}};
      read.relays.push_back(relay);
    }
    EXPECT_EQ(read.payload(), payload);
  });
}

TEST(Codec, Dhcp6ReplyRetracesTheRelaysAndIsWholeOrNothing) {
  for_each_seed(500, [](Dice& dice) {
    const Dhcp6 request = random_request6(dice);
    Padded in(request.payload());
    if (in.payload().size() > Layout6::max_size) return;
    ParsedMessage6 message;
    ASSERT_EQ(message.parse(in.payload()), Drop::none);
    Dhcp6 expected{.type = Type6::reply, .xid = request.xid, .relays = request.relays};
    expected = expected.with(option6::client_id, buffer(message.client_id()));
    for (const Ia6& ia : request.ias()) expected = expected.with(ia);
    const size_t needed = expected.payload().size();

    const size_t wish = dice.one_in(2) ? needed - dice.below(2) : dice.below(2 * needed);
    Padded room(Buffer(std::min(wish, ReplyTemplate::max_size)));
    TemplateDraft draft;
    Writer6 writer(draft, room.payload().size(), message, Type6::reply);
    writer.add(option6::client_id, Value::echo(message.layout().known.client_id));
    for (const Ia& ia : message.ias()) {
      writer.open_ia(ia, std::array<uint8_t, 8>{});
      message.for_each_listed(ia, [&](Prefix listed) {
        Buffer lease(ia.lease_size());
        write_lease(lease.data(), listed, 60);
        writer.add(ia.lease_code(), lease);
      });
      writer.close();
    }
    const size_t size = writer.finish().fill(room.payload().data(), Sources(message.payload()));
    ASSERT_EQ(size, needed <= room.payload().size() ? needed : 0);
    if (size == 0) return;
    const Buffer out = buffer(room.payload().first(size));
    EXPECT_EQ(Dhcp6::read({{}, out}, Type6::relay_reply).payload(), expected.payload());
  });
}

}  // namespace
}  // namespace leasehold::test
