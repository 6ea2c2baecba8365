#pragma once

#include "dataplane/wire/dhcp6.h"
#include "tests/support/test_server.h"

// DHCPv6 as clients and relays speak it. Nothing here shares the server's parser or writer.

namespace leasehold::test {

struct Option6 {
  uint16_t code;
  Buffer value;
};

struct Options6 : std::vector<Option6> {
  using vector::vector;

  // Throws if an option overruns the field.
  static Options6 read(Bytes field);
  Buffer bytes() const;

  size_t count(uint16_t code) const;
  std::optional<Buffer> find(uint16_t code) const;
  std::optional<Status6> status() const;
};

// An address, whose length is 0, or a delegated prefix.
struct Lease6 : Prefix {
  Seconds preferred = 0;
  Seconds valid = 0;
};

struct Ia6 {
  uint16_t code = option6::ia_na;
  uint32_t iaid = 1;
  std::vector<Lease6> leases;
  Seconds t1 = 0;
  Seconds t2 = 0;
  std::optional<Status6> status;

  static Ia6 read(const Option6& option);
  Option6 option() const;
};

Ia6 ia_na(uint32_t iaid, Address listed = {});
Ia6 ia_pd(uint32_t iaid, Prefix listed = {});

struct Relay6 {
  Address link;
  Address peer;
  Options6 options;  // all but the relayed message
  uint8_t hops = 0;
};

// A message of either direction, with the relay layers around it.
struct Dhcp6 {
  Type6 type = Type6::solicit;
  uint32_t xid = 0xabcdef;
  Options6 options;
  std::vector<Relay6> relays;  // the outermost first
  PacketHeaders headers;

  // Throws if it is malformed, or if its relay layers are not all of type `layers`.
  static Dhcp6 read(const Packet& packet, Type6 layers);
  Buffer payload() const;
  Buffer frame() const { return Packet{headers, payload()}.frame(); }

  // Each of these returns a changed copy.
  Dhcp6 with(uint16_t code, Buffer value) const;
  Dhcp6 with(const Ia6& ia) const { return with(ia.code, ia.option().value); }
  Dhcp6 without(uint16_t code) const;
  Dhcp6 via(Relay6 relay) const;  // inside one more layer, sent from fd00::2 to fd00::1

  std::vector<Ia6> ias() const;
  Ia6 ia() const;        // throws unless there is just one
  Lease6 lease() const;  // throws unless that has just one
};

// Throws, with the drop's name, if there is no reply.
Dhcp6 ask(TestServer& server, const Dhcp6& request);
// Why there was no reply. Throws if there is one.
Drop silence(TestServer& server, const Dhcp6& request);

Buffer duid_ll(Mac mac);
Buffer duid_llt(Mac mac);
Buffer duid_uuid(uint8_t filler);
Address eui64_link_local(Mac mac);

// One boot stage of one machine.
struct Machine6 {
  explicit Machine6(uint32_t number, Buffer own_duid = {})
      : mac(machine(number)), duid(own_duid.empty() ? duid_ll(mac) : std::move(own_duid)) {}

  // With the identifiers that its type calls for.
  Dhcp6 message_to(const Buffer& server, Type6 type, const std::vector<Ia6>& with_ias) const;

  Mac mac;
  Buffer duid;
  std::optional<Relay6> relay;  // that its messages pass through
};

// A machine's whole exchanges with a server.
class Client6 : public Machine6 {
 public:
  Client6(TestServer& server, uint32_t number, Buffer own_duid = {})
      : Machine6(number, std::move(own_duid)), server_(server) {}

  Dhcp6 message(Type6 type, const std::vector<Ia6>& with_ias) const {
    return message_to(server_.options().duid, type, with_ias);
  }
  Dhcp6 message(Type6 type) const { return message(type, ias); }
  Dhcp6 send(Type6 type) { return ask(server_, message(type)); }

  // Solicits, requests what is advertised, and keeps the IAs of the Reply.
  Dhcp6 acquire_reply();
  Address acquire() { return acquire_reply().lease().address; }

  std::vector<Ia6> ias{ia_na(1)};

 private:
  TestServer& server_;
};

}  // namespace leasehold::test
