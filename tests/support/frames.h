#pragma once

#include <iosfwd>

#include "dataplane/wire/datagram.h"
#include "lease-db/change.h"

// What the tests of both families build frames from.

namespace leasehold::test {

// These throw on text that they cannot read.
Address ip(std::string_view text);
Prefix prefix(std::string_view text);
Buffer hex(std::string_view text);

// The MAC of the test's n-th machine: 52:54:00:00:00:01 for 1.
Mac machine(uint32_t number);

Buffer buffer(Bytes bytes);
Buffer text(std::string_view characters);
Buffer be16(uint16_t number);
Buffer be32(uint32_t number);
Buffer wire(Address address);  // 4 or 16 bytes
Buffer wire(Mac mac);
Buffer join(std::initializer_list<Buffer> parts);

// A UDP datagram that owns its payload.
struct Packet : PacketHeaders {
  Buffer payload;

  // Throws if a length or a checksum is wrong. It checks the sums with code of its own.
  static Packet read(Bytes frame);
  Buffer frame() const;
};

// Makes the IPv4 header checksum of an untagged frame right again after an edit.
void fix_ip4_checksum(Buffer& frame);

}  // namespace leasehold::test

// For GoogleTest's messages.
namespace leasehold {
enum class Event : uint8_t;
enum class State : uint8_t;
std::ostream& operator<<(std::ostream& out, Address address);
std::ostream& operator<<(std::ostream& out, Mac mac);
std::ostream& operator<<(std::ostream& out, Drop drop);
std::ostream& operator<<(std::ostream& out, Event event);
std::ostream& operator<<(std::ostream& out, State state);
}  // namespace leasehold
