#pragma once

#include <array>

#include "base/address.h"
#include "dataplane/wire/drop.h"
#include "dataplane/wire/reader.h"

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
                         classless_routes = 121, ipxe = 175, ms_classless_routes = 249, end = 255;
}  // namespace option4

// In option 175, iPXE has a sub-option for each feature that it was built with.
namespace ipxe_feature {
inline constexpr uint8_t first = 0x10, http = 0x13, https = 0x14, last = 0x4f;
}  // namespace ipxe_feature

// PXE 2.1 §2.4: in option 43, the choice from a boot menu.
inline constexpr uint8_t pxe_boot_item = 71;

constexpr bool is_host_address(uint32_t address) {
  return address - 0x01000000 < 0xe0000000 - 0x01000000 && address >> 24 != 127;
}

constexpr bool is_pad_or_end(uint8_t code) { return code == option4::pad || code == option4::end; }

// The one bounds-checked walk over DHCPv4 options. False if an option overruns the field.
// Sub-options have the same shape, but no pad and no end.
template <bool sub_options = false, class Visitor>
bool walk_options4(Reader message, Extent field, Visitor visit) {
  const size_t stop = field.end();
  for (size_t at = field.offset; at < stop;) {
    const uint8_t code = message.u8(at);
    if (!sub_options && is_pad_or_end(code)) [[unlikely]] {
      if (code == option4::end) return true;
      ++at;
      continue;
    }
    if (at + 2 > stop) return false;
    const size_t size = message.u8(at + 1);
    at += 2 + size;
    if (at > stop) return false;
    visit(code, Extent(at - size, size));
  }
  return true;
}

// The same, with the values themselves.
template <bool sub_options = false, class Visitor>
bool walk_options4(Bytes field, Visitor visit) {
  return walk_options4<sub_options>(
      Reader(field), {0, field.size()},
      [&](uint8_t code, Extent value) { visit(code, value.in(field.data())); });
}

// The options whose values tell of a kind of client, not of one machine. They are part of a shape.
inline constexpr std::array shared_options4{option4::parameter_list, option4::max_size,
                                            option4::vendor_class, option4::user_class,
                                            option4::architecture};

// The code of one of those. Any other fails to compile.
struct SharedOption4 {
  // NOLINTNEXTLINE(google-explicit-constructor): a call names the code alone.
  consteval SharedOption4(uint8_t listed) : code(listed) {
    for (size_t i = 0; shared_options4.at(i) != listed;) ++i;
  }

  uint8_t code;
};

// Where a DHCPv4 or BOOTP message has its options.
struct Layout4 {
  static constexpr size_t max_size = 1500;

  // The sub-options of option 82.
  struct Relay {
    Extent circuit_id;
    Extent remote_id;
    Extent link_selection;      // RFC 3527
    Extent server_id_override;  // RFC 5107
    bool source_port = false;   // RFC 8357
  };

  // For a copy of the message in which each option is in one piece (RFC 3396). It has room before
  // the message, as a frame has.
  using Joined = std::array<uint8_t, 32 + bootp::options + max_size>;

  Drop parse(Reader message, Joined& room);

  const uint8_t* joined;  // if not null, the extents lie in this copy, and fit no other message
  Type4 type;
  uint8_t op;
  uint8_t htype;
  uint8_t hlen;
  uint8_t fqdn_flags;  // RFC 4702 §2.1
  Relay relay;
  uint64_t ipxe_features;  // a bit for each that is listed, from ipxe_feature::first
  alignas(64) std::array<Extent, 256> options;
};

// All that the messages of one shape have in common. Code whose result is remembered for a shape is
// given this, and so cannot read a client's own values.
class Shape4 {
 public:
  Type4 type() const { return layout_->type; }
  uint8_t op() const { return layout_->op; }
  uint8_t htype() const { return layout_->htype; }
  uint8_t hlen() const { return layout_->hlen; }
  uint8_t fqdn_flags() const { return layout_->fqdn_flags; }

  // False if it lists no feature at all.
  bool lacks_ipxe_feature(uint8_t code) const {
    const uint64_t listed = layout_->ipxe_features;
    return listed != 0 && (listed >> (code - ipxe_feature::first) & 1) == 0;
  }
  bool has(uint8_t code) const { return extent(code).is_present(); }
  Extent extent(uint8_t code) const { return layout_->options[code]; }
  const Layout4::Relay& relay() const { return layout_->relay; }
  // Empty if absent.
  Bytes shared_option(SharedOption4 option) const { return extent(option.code).in(header_); }
  bool asks_for(uint8_t code) const {
    const Bytes asked = shared_option(option4::parameter_list);
    return std::memchr(asked.data(), code, asked.size()) != nullptr;
  }

 protected:
  const uint8_t* header_ = nullptr;
  const Layout4* layout_ = nullptr;
};

// A view of a DHCPv4 or BOOTP message.
class Message4 : public Shape4 {
 public:
  Message4() = default;
  Message4(const uint8_t* payload, const Layout4& layout) {
    header_ = layout.joined != nullptr ? layout.joined : payload;
    layout_ = &layout;
  }

  // What the extents count from.
  const uint8_t* header() const { return header_; }
  uint32_t xid() const { return load_be32(header_ + bootp::xid); }
  bool wants_broadcast() const { return (header_[bootp::flags] & bootp::broadcast_flag) != 0; }
  Bytes chaddr() const { return {header_ + bootp::chaddr, hlen()}; }
  // An address of 0.0.0.0 is none.
  Address ciaddr() const { return address_at(header_ + bootp::ciaddr); }
  // None if no host can have it: some firmware leaves garbage there.
  Address usable_ciaddr() const {
    const uint32_t number = load_be32(header_ + bootp::ciaddr);
    if (number == 0) [[likely]]
      return {};
    return is_host_address(number) ? Address::v4(number) : Address();
  }
  Address yiaddr() const { return address_at(header_ + bootp::yiaddr); }
  Address siaddr() const { return address_at(header_ + bootp::siaddr); }
  Address giaddr() const { return address_at(header_ + bootp::giaddr); }

  // All instances joined (RFC 3396); empty if absent.
  Bytes option(uint8_t code) const { return extent(code).in(header_); }
  Address address_option(uint8_t code) const { return address_in(extent(code)); }

  Bytes circuit_id() const { return relay().circuit_id.in(header_); }
  Bytes remote_id() const { return relay().remote_id.in(header_); }
  Address link_selection() const { return address_in(relay().link_selection); }
  Address server_id_override() const { return address_in(relay().server_id_override); }

 private:
  static Address address_at(const uint8_t* wire) {
    const uint32_t number = load_be32(wire);
    return number != 0 ? Address::v4(number) : Address();
  }
  Address address_in(Extent value) const {
    return value.size == 4 ? address_at(header_ + value.offset) : Address();
  }
};

// A Message4 with a layout of its own.
class ParsedMessage4 : public Message4 {
 public:
  ParsedMessage4() = default;
  ParsedMessage4(const ParsedMessage4&) = delete;
  ParsedMessage4& operator=(const ParsedMessage4&) = delete;

  Drop parse(Bytes payload);

 private:
  Layout4 own_layout_;
  Layout4::Joined joined_;
};

std::string_view to_string(Type4 type);

}  // namespace leasehold
