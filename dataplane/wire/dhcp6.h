#pragma once

#include <array>

#include "base/address.h"
#include "dataplane/wire/drop.h"
#include "dataplane/wire/reader.h"

namespace leasehold {

// RFC 8415 §7.3.
enum class Type6 : uint8_t {
  solicit = 1,
  advertise,
  request,
  confirm,
  renew,
  rebind,
  reply,
  release,
  decline,
  reconfigure,
  information_request,
  relay_forward,
  relay_reply,
  leasequery,  // RFC 5007 §4.1.1
  leasequery_reply,
};

// RFC 8415 §21.13.
enum class Status6 : uint16_t {
  success = 0,
  no_addresses = 2,
  no_binding = 3,
  not_on_link = 4,
  no_prefixes = 6,
  unknown_query_type = 7,  // RFC 5007 §4.1.3
  malformed_query = 8,
  not_configured = 9,
};

// The options that the server itself reads or writes.
namespace option6 {
inline constexpr uint16_t client_id = 1, server_id = 2, ia_na = 3, ia_ta = 4, ia_address = 5,
                          option_request = 6, preference = 7, elapsed_time = 8, relay_message = 9,
                          status = 13, rapid_commit = 14, user_class = 15, vendor_class = 16,
                          interface_id = 18, dns_servers = 23, ia_pd = 25, ia_prefix = 26,
                          refresh_time = 32, remote_id = 37, fqdn = 39, query = 44,
                          client_data = 45, last_transaction = 46, client_links = 48, boot_url = 59,
                          architectures = 61, client_link_layer = 79, relay_source_port = 135;
}  // namespace option6

inline constexpr uint16_t hardware_ethernet = 1;

// The one bounds-checked walk over DHCPv6 options. False if an option overruns the field.
template <class Visitor>
bool walk_options6(Reader message, Extent field, Visitor visit) {
  const size_t stop = field.end();
  for (size_t at = field.offset; at < stop;) {
    if (at + 4 > stop) return false;
    const uint32_t head = message.be32(at);
    const size_t size = head & 0xffff;
    at += 4 + size;
    if (at > stop) return false;
    visit(static_cast<uint16_t>(head >> 16), Extent(at - size, size));
  }
  return true;
}

// The same, with the values themselves.
template <class Visitor>
bool walk_options6(Bytes field, Visitor visit) {
  return walk_options6(Reader(field), {0, field.size()},
                       [&](uint16_t code, Extent value) { visit(code, value.in(field.data())); });
}

// An IA_NA or IA_PD.
struct Ia {
  static constexpr size_t fixed_size = 12;  // IAID, T1, T2

  Extent iaid() const { return {options.offset - fixed_size, 4}; }
  // RFC 8415 §21.6 and §21.22: the option that holds a lease, and its size without sub-options.
  uint16_t lease_code() const { return is_prefix ? option6::ia_prefix : option6::ia_address; }
  size_t lease_size() const { return is_prefix ? 25 : 24; }
  bool is_lease(uint16_t code, size_t size) const {
    return code == lease_code() && size >= lease_size();
  }
  // From such an option's value, with a length of 0 for an address. None if it can be no lease.
  Prefix lease_in(const uint8_t* value) const {
    const Prefix lease{Address::v6(is_prefix ? value + 9 : value),
                       is_prefix ? value[8] : uint8_t{0}};
    const bool has_length = !is_prefix || (lease.length != 0 && lease.length <= 128);
    return has_length && !lease.address.is_v4() ? lease : Prefix();
  }

  Extent options;
  bool is_prefix = false;
  uint8_t first_listed = 0;  // its part of Layout6::listed
  uint8_t end_of_listed = 0;
};

// One Relay-forward.
struct RelayLayer {
  static constexpr size_t header_size = 34;
  static constexpr size_t link_address_offset = 2;

  Extent link_address() const { return {offset + link_address_offset, 16}; }
  Extent peer_address() const { return {offset + 18U, 16}; }

  uint16_t offset = 0;
  uint8_t hops = 0;
  Extent interface_id;
  Extent remote_id;
  Extent client_mac;  // RFC 6939 §4, if it is an Ethernet address
  Extent source_port;
};

// Where a DHCPv6 message and the relay layers around it have their parts.
struct alignas(64) Layout6 {
  static constexpr size_t max_size = 1500;
  static constexpr size_t max_relays = 32;
  static constexpr size_t max_ias = 16;
  static constexpr size_t max_listed = max_size / (4 + 24);

  struct Known {
    Extent client_id, server_id, option_request, vendor_class, user_class, architectures, fqdn;
    Extent elapsed_time;
    bool rapid_commit = false;
    uint8_t fqdn_flags = 0;  // RFC 4704 §4.1
  };

  Drop parse(Reader payload);

  Type6 type;
  uint8_t relay_count;
  uint8_t ia_count;
  uint8_t listed_count;
  Extent message;      // within all the layers
  RelayLayer nearest;  // to the client; empty if there is no relay
  std::array<Ia, max_ias> ias;
  std::array<uint16_t, max_listed> listed;  // where the IAs' addresses and prefixes begin
  Known known;
  std::array<RelayLayer, max_relays> relays;
};

// All that the messages of one shape have in common. Code whose result is remembered for a shape is
// given this, and so cannot read a client's own values.
class Shape6 {
 public:
  const Layout6& layout() const { return *layout_; }
  Type6 type() const { return layout_->type; }
  // The outermost first.
  std::span<const RelayLayer> relays() const {
    return {layout_->relays.data(), layout_->relay_count};
  }
  std::span<const Ia> ias() const { return {layout_->ias.data(), layout_->ia_count}; }

  // These are empty if absent.
  Bytes server_id() const { return layout_->known.server_id.in(payload_); }
  Bytes option_request() const { return layout_->known.option_request.in(payload_); }
  Bytes vendor_class() const { return layout_->known.vendor_class.in(payload_); }
  Bytes user_class() const { return layout_->known.user_class.in(payload_); }
  Bytes architectures() const { return layout_->known.architectures.in(payload_); }
  bool rapid_commit() const { return layout_->known.rapid_commit; }
  bool asks_for(uint16_t code) const {
    const Bytes asked = option_request();
    for (size_t at = 0; at + 2 <= asked.size(); at += 2) {
      if (load_be16(&asked[at]) == code) return true;
    }
    return false;
  }

 protected:
  const uint8_t* payload_ = nullptr;
  const Layout6* layout_ = nullptr;
};

// A view of a DHCPv6 message and the relay layers around it.
class Message6 : public Shape6 {
 public:
  Message6() = default;
  Message6(const uint8_t* payload, const Layout6& layout) {
    payload_ = payload;
    layout_ = &layout;
  }

  // What the extents count from.
  const uint8_t* payload() const { return payload_; }
  Bytes at(Extent extent) const { return extent.in(payload_); }
  Address address_at(Extent extent) const { return Address::v6(payload_ + extent.offset); }

  uint32_t xid() const { return load_be32(payload_ + layout_->message.offset) & 0xffffff; }
  Bytes client_id() const { return at(layout_->known.client_id); }
  uint32_t iaid(const Ia& ia) const { return load_be32(payload_ + ia.iaid().offset); }
  // The address or prefix with this place in Layout6::listed. None if it can be no lease.
  Prefix listed(const Ia& ia, size_t place) const {
    return ia.lease_in(payload_ + layout_->listed[place]);
  }
  template <class Visitor>
  void for_each_listed(const Ia& ia, Visitor visit) const {
    for (size_t place = ia.first_listed; place != ia.end_of_listed; ++place) {
      if (const Prefix each = listed(ia, place); each.address) visit(each);
    }
  }
  // The first instance of any option, by a walk.
  std::optional<Bytes> find(uint16_t code) const;
};

// A Message6 with a layout of its own.
class ParsedMessage6 : public Message6 {
 public:
  ParsedMessage6() = default;
  ParsedMessage6(const ParsedMessage6&) = delete;
  ParsedMessage6& operator=(const ParsedMessage6&) = delete;

  Drop parse(Bytes payload);

 private:
  Layout6 own_layout_;
};

std::string_view to_string(Type6 type);

}  // namespace leasehold
