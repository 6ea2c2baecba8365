#include "bench/fleet/scramble.h"

#include "tools/leasestorm/frame.h"

namespace leasehold::bench {
namespace {

using storm::FrameWriter;

// What differs between the families' options.
struct Syntax {
  size_t field_size;    // Of a code, and of a length.
  uint16_t wanted;      // The code of the list of parameters.
  uint16_t unassigned;  // The first of 16 codes that mean nothing.
};
constexpr Syntax dhcp4{1, 55, 224}, dhcp6{2, 6, 1000};

constexpr size_t options4_start = 240, least_message4 = 300;
constexpr size_t relay6_header = 34, header6 = 4;
constexpr uint16_t relay_agent4 = 82, end4 = 255, relay_message6 = 9;

uint16_t field_at(const uint8_t* at, Syntax syntax) {
  return syntax.field_size == 1 ? *at : load_be16(at);
}

void put_field(FrameWriter& out, uint16_t value, Syntax syntax) {
  syntax.field_size == 1 ? out.u8(value) : out.u16(value);
}

// Takes whole options off `area`, up to the first with one of these codes.
std::vector<Bytes> take_options(Bytes& area, Syntax syntax, std::initializer_list<uint16_t> stops) {
  std::vector<Bytes> options;
  while (!area.empty() && std::ranges::count(stops, field_at(area.data(), syntax)) == 0) {
    const size_t size = 2 * syntax.field_size + field_at(&area[syntax.field_size], syntax);
    options.push_back(area.first(size));
    area = area.subspan(size);
  }
  return options;
}

void write_scrambled(FrameWriter& out, std::vector<Bytes> options, Syntax syntax,
                     std::mt19937_64& random) {
  const auto between = [&](unsigned least, unsigned most) {
    return static_cast<uint16_t>(least + random() % (most - least + 1));
  };
  std::erase_if(options,
                [&](Bytes each) { return field_at(each.data(), syntax) == syntax.wanted; });
  std::array<uint8_t, 256> added;
  FrameWriter adder(added.data());
  const auto add = [&](uint16_t code, size_t fields) {
    const uint8_t* start = adder.at();
    put_field(adder, code, syntax);
    put_field(adder, fields * syntax.field_size, syntax);
    for (size_t i = 0; i < fields; ++i) put_field(adder, between(1, 127), syntax);
    options.emplace_back(start, adder.at());
  };
  add(syntax.wanted, between(6, 32 / syntax.field_size));
  add(syntax.unassigned + between(0, 7), between(1, 16 / syntax.field_size));
  add(syntax.unassigned + between(8, 15), between(1, 16 / syntax.field_size));
  std::ranges::shuffle(options, random);
  for (const Bytes option : options) out.bytes(option);
}

// The relay's option stays last (RFC 3046 §2.1).
void scramble4(Bytes message, std::mt19937_64& random, FrameWriter& out) {
  const uint8_t* least_end = out.at() + least_message4;
  Bytes rest = message.subspan(options4_start);
  out.bytes(message.first(options4_start));
  write_scrambled(out, take_options(rest, dhcp4, {relay_agent4, end4}), dhcp4, random);
  for (const Bytes option : take_options(rest, dhcp4, {end4})) out.bytes(option);
  out.u8(end4).zeros(std::max<ptrdiff_t>(least_end - out.at(), 0));
}

// The fleet's relays put the client's message last.
void scramble6(Bytes message, std::mt19937_64& random, FrameWriter& out) {
  Bytes rest = message.subspan(relay6_header);
  take_options(rest, dhcp6, {relay_message6});
  rest = rest.subspan(2 * dhcp6.field_size + header6);
  uint8_t* inner = out.bytes(message.first(message.size() - rest.size())).at() - header6;
  write_scrambled(out, take_options(rest, dhcp6, {}), dhcp6, random);
  store_be16(inner - dhcp6.field_size, out.at() - inner);
}

}  // namespace

Bytes scramble(Bytes request, std::mt19937_64& random, Peer::Room room) {
  const auto datagram = storm::read_datagram(request, storm::UdpChecksum::unfinished).value();
  const Family family = datagram.to.address.family();
  FrameWriter out(&room[storm::headers_size(family)]);
  (family == Family::v4 ? scramble4 : scramble6)(datagram.payload, random, out);
  return room.first(storm::finish_datagram(room.data(), out.at(), datagram.from, datagram.to));
}

}  // namespace leasehold::bench
