#pragma once

#include "dataplane/wire/dhcp4.h"
#include "tests/support/test_server.h"

// DHCPv4 as a client speaks it. Nothing here shares the server's parser or writer.

namespace leasehold::test {

struct Option4 {
  uint8_t code;
  Buffer value;
};

// One option or sub-option: code, length and value.
Buffer tlv(uint8_t code, const Buffer& value);

struct Request4 {
  Type4 type = Type4::discover;  // Type4::bootp leaves option 53 out
  uint8_t op = 1;
  uint8_t htype = 1;
  Buffer chaddr;
  uint8_t hops = 0;
  uint32_t xid = 0x1234abcd;
  uint16_t secs = 0;
  uint16_t flags = 0;
  Address ciaddr;
  Address giaddr;
  Buffer sname;
  Buffer file;
  std::vector<Option4> options;  // in order; a code may repeat
  Buffer tail{option4::end};     // follows the options as it is
  PacketHeaders headers{{ip("0.0.0.0"), {}, 68}, {limited_broadcast, broadcast_mac, 67}};
  uint16_t port = 0;

  // Each of these returns a changed copy.
  Request4 with(uint8_t code, Buffer value) const;
  Request4 with(uint8_t code, Address address) const { return with(code, wire(address)); }
  Request4 without(uint8_t code) const;
  Request4 asking_for(Buffer codes) const { return with(option4::parameter_list, codes); }
  Request4 with_broadcast_flag() const;
  Request4 unicast(Address from, Address to = ip("10.0.0.1")) const;
  Request4 via(Address relay) const;

  Buffer payload() const;
  Buffer frame() const { return Packet{headers, payload()}.frame(); }
};

inline constexpr Mac relay_mac{{0x02, 0, 0, 0, 0, 0x02}};

struct Reply4 : Packet {
  enum class Field : uint8_t { options, file, sname };
  struct Instance : Option4 {
    Field field;
  };

  // Throws if the reply is malformed: a wrong op or cookie, an overrun, a field with no end.
  explicit Reply4(Bytes frame);

  Type4 type() const { return has(53) ? Type4{option(53).at(0)} : Type4::bootp; }
  Buffer field(size_t offset, size_t size) const;
  uint32_t xid() const { return load_be32(&payload[bootp::xid]); }
  uint16_t flags() const { return load_be16(&payload[bootp::flags]); }
  // 0.0.0.0 is Address().
  Address ciaddr() const { return address_at(bootp::ciaddr); }
  Address yiaddr() const { return address_at(bootp::yiaddr); }
  Address siaddr() const { return address_at(bootp::siaddr); }
  Address giaddr() const { return address_at(bootp::giaddr); }

  Buffer codes() const;  // of each instance, in order
  bool has(uint8_t code) const;
  Buffer option(uint8_t code) const;    // all instances joined
  uint32_t number(uint8_t code) const;  // throws unless it is four bytes
  Address address(uint8_t code) const { return Address::v4(number(code)); }

  std::vector<Instance> instances;

 private:
  Address address_at(size_t offset) const;
  void read_options(Field which, const Buffer& bytes);
};

// The reply, if any. Throws if there are several.
std::optional<Reply4> try_ask(TestServer& server, const Request4& request);
// Throws, with the drop's name, if there is no reply.
Reply4 ask(TestServer& server, const Request4& request);
// Why there was no reply; Drop::none if none was due. Throws if there is one.
Drop silence(TestServer& server, const Request4& request);

// One machine's messages, for a test to change and send.
class Machine4 {
 public:
  explicit Machine4(uint32_t number) : mac(machine(number)) {}

  Request4 message(Type4 type) const;
  Request4 discover() const { return message(Type4::discover); }
  Request4 selecting(const Reply4& offer) const;
  Request4 init_reboot(Address wanted) const;
  Request4 renewing() const;
  Request4 rebinding() const;
  Request4 releasing() const;
  Request4 declining() const;

  Mac mac;
  std::vector<Option4> options;  // go into every message
  Address relay;                 // that its broadcasts pass through, if any
  Address address;               // of its last lease
  Address server_id = ip("10.0.0.1");

 private:
  Request4 from_own_address(Type4 type) const;
};

// A machine's whole exchanges with a server.
class Client4 : public Machine4 {
 public:
  Client4(TestServer& server, uint32_t number) : Machine4(number), server_(server) {}

  Address offered() { return ask(server_, discover()).yiaddr(); }
  // Throws unless it ends in an ACK.
  Reply4 acquire_ack();
  Address acquire() { return acquire_ack().yiaddr(); }
  Reply4 renew() { return ask(server_, renewing()); }
  Drop release() { return silence(server_, releasing()); }
  Drop decline() { return silence(server_, declining()); }

 private:
  TestServer& server_;
};

}  // namespace leasehold::test

namespace leasehold {
std::ostream& operator<<(std::ostream& out, Type4 type);
}  // namespace leasehold
