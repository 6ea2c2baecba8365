#pragma once

#include <array>

#include "dataplane/wire/drop.h"
#include "lease-db/address.h"

namespace leasehold {

// RFC 2131 figure 1.
namespace bootp {
inline constexpr size_t op = 0, htype = 1, hlen = 2, xid = 4, secs = 8, flags = 10, ciaddr = 12,
                        yiaddr = 16, siaddr = 20, giaddr = 24, chaddr = 28, sname = 44, file = 108,
                        cookie = 236, options = 240;
inline constexpr size_t sname_size = 64, file_size = 128;
inline constexpr size_t min_size = 300;  // RFC 1542 §2.1
inline constexpr uint8_t request = 1, reply = 2;
inline constexpr uint8_t broadcast_flag = 0x80;  // in the first byte of flags
inline constexpr uint8_t infiniband = 32;
inline constexpr uint32_t magic = 0x63825363;
}  // namespace bootp

enum class Type4 : uint8_t {
  bootp,
  discover,
  offer,
  request,
  decline,
  ack,
  nak,
  release,
  inform,
  leasequery = 10,  // RFC 4388 §6.1
  lease_unassigned,
  lease_unknown,
  lease_active,
};

// The options that the server itself reads or writes.
namespace option4 {
inline constexpr uint8_t pad = 0, subnet_mask = 1, routers = 3, hostname = 12, static_routes = 33,
                         vendor_specific = 43, requested_address = 50, lease_time = 51,
                         overload = 52, message_type = 53, server_id = 54, parameter_list = 55,
                         message = 56, max_size = 57, renewal_time = 58, rebinding_time = 59,
                         vendor_class = 60, client_id = 61, boot_file = 67, user_class = 77,
                         rapid_commit = 80, fqdn = 81, relay_information = 82,
                         last_transaction = 91, associated_addresses = 92, architecture = 93,
                         machine_id = 97, subnet_selection = 118, domain_search = 119,
                         classless_routes = 121, ipxe = 175, end = 255;
}  // namespace option4

constexpr bool is_pad_or_end(uint8_t code) { return code == option4::pad || code == option4::end; }

// The one bounds-checked walk over DHCPv4 options. False if an option overruns the field.
// Sub-options have the same shape, but no pad and no end.
template <bool sub_options = false, class Visitor>
bool walk_options4(Bytes field, Visitor visit) {
  if (field.empty()) return true;
  const uint8_t* at = field.data();
  const uint8_t* const stop = at + field.size();
  while (at < stop - 1) {
    const uint8_t code = at[0];
    if (!sub_options && is_pad_or_end(code)) [[unlikely]] {
      if (code == option4::end) return true;
      ++at;
      continue;
    }
    const Bytes value(at + 2, at[1]);
    at = value.data() + value.size();
    if (at > stop) return false;
    visit(code, value);
  }
  return at == stop || (!sub_options && is_pad_or_end(*at));
}

// RFC 2132 §2.
inline Bytes without_trailing_nuls(Bytes text) {
  while (!text.empty() && text.back() == 0) text = text.first(text.size() - 1);
  return text;
}

// The sub-options of option 82.
struct RelayInformation {
  Bytes circuit_id;
  Bytes remote_id;
  Address link_selection;      // RFC 3527
  Address server_id_override;  // RFC 5107
  bool source_port = false;    // RFC 8357
};

// A view of a DHCPv4 or BOOTP message. It is large, and meant to be reused.
class Message4 {
 public:
  Drop parse(Bytes payload);

  const uint8_t* header() const { return header_; }
  Type4 type() const { return type_; }
  uint8_t op() const { return header_[bootp::op]; }
  uint8_t htype() const { return header_[bootp::htype]; }
  uint32_t xid() const { return load_be32(header_ + bootp::xid); }
  bool wants_broadcast() const { return (header_[bootp::flags] & bootp::broadcast_flag) != 0; }
  Bytes chaddr() const { return {header_ + bootp::chaddr, header_[bootp::hlen]}; }
  // An address of 0.0.0.0 is none.
  Address ciaddr() const { return address_at(header_ + bootp::ciaddr); }
  Address yiaddr() const { return address_at(header_ + bootp::yiaddr); }
  Address siaddr() const { return address_at(header_ + bootp::siaddr); }
  Address giaddr() const { return address_at(header_ + bootp::giaddr); }

  bool has(uint8_t code) const { return ranks_[code] != 0; }
  // All instances joined (RFC 3396); empty if absent.
  Bytes option(uint8_t code) const {
    const Value value = values_[ranks_[code]];
    return {base_ + value.offset, value.size};
  }
  Bytes text_option(uint8_t code) const { return without_trailing_nuls(option(code)); }
  Address address_option(uint8_t code) const { return address_in(option(code)); }
  bool asks_for(uint8_t code) const {
    const Bytes asked = option(option4::parameter_list);
    return std::memchr(asked.data(), code, asked.size()) != nullptr;
  }
  const RelayInformation& relay() const { return relay_; }

 private:
  static constexpr size_t max_size = 1500;

  struct Value {
    uint16_t offset;
    uint16_t size;
  };

  static Address address_at(const uint8_t* wire) {
    const uint32_t number = load_be32(wire);
    return number != 0 ? Address::v4(number) : Address();
  }
  static Address address_in(Bytes value) {
    return value.size() == 4 ? address_at(value.data()) : Address();
  }

  Drop parse_options(Bytes field);
  Drop join_options(Bytes field);
  void parse_relay_information();

  const uint8_t* header_;
  const uint8_t* base_;  // of the values: the message itself, or joined_
  Type4 type_;
  RelayInformation relay_;
  std::array<uint8_t, 256> ranks_;  // for each code, its place in values_; 0 if it is absent
  std::array<Value, 256> values_;   // the first is empty
  std::array<uint8_t, max_size> joined_;
};

std::string_view to_string(Type4 type);

}  // namespace leasehold
