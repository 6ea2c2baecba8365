#pragma once

#include <array>

#include "dataplane/wire/drop.h"
#include "lease-db/address.h"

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
                          option_request = 6, preference = 7, relay_message = 9, status = 13,
                          rapid_commit = 14, user_class = 15, vendor_class = 16, interface_id = 18,
                          ia_pd = 25, ia_prefix = 26, refresh_time = 32, remote_id = 37, fqdn = 39,
                          query = 44, client_data = 45, last_transaction = 46, client_links = 48,
                          boot_url = 59, architectures = 61, client_link_layer = 79,
                          relay_source_port = 135;
}  // namespace option6

// The one bounds-checked walk over DHCPv6 options. False if an option overruns the field.
template <class Visitor>
bool walk_options6(Bytes field, Visitor visit) {
  const uint8_t* at = field.data();
  const uint8_t* const stop = at + field.size();
  while (at < stop) {
    if (stop - at < 4) return false;
    const size_t size = load_be16(at + 2);
    if (static_cast<size_t>(stop - at - 4) < size) return false;
    visit(load_be16(at), Bytes(at + 4, size));
    at += 4 + size;
  }
  return true;
}

// An IA_NA or IA_PD.
struct Ia {
  Bytes options;
  uint32_t iaid;
  bool is_prefix;

  // Visits each address that the client lists, as a Prefix whose length is 0 for an IA_NA.
  template <class Visitor>
  void for_each_listed(Visitor visit) const {
    walk_options6(options, [&](uint16_t code, Bytes value) {
      Prefix listed;
      if (!is_prefix && code == option6::ia_address && value.size() >= 24) {
        listed = {Address::v6(value.data()), 0};
      } else if (is_prefix && code == option6::ia_prefix && value.size() >= 25 && value[8] != 0 &&
                 value[8] <= 128) {
        listed = {Address::v6(&value[9]), value[8]};
      }
      if (listed.address && !listed.address.is_v4()) visit(listed);
    });
  }
};

// One Relay-forward.
struct RelayLayer {
  static constexpr size_t header_size = 34;

  const uint8_t* header;
  Bytes interface_id;  // absent if its data() is null
  Bytes remote_id;
  Bytes client_link_layer;
  Bytes source_port;

  Bytes link_address() const { return {header + 2, 16}; }
  Address peer_address() const { return Address::v6(header + 18); }
};

// A view of a DHCPv6 message and the relay layers around it. It is meant to be reused.
class Message6 {
 public:
  static constexpr size_t max_relays = 32;
  static constexpr size_t max_ias = 16;

  Drop parse(Bytes payload);

  Type6 type() const { return static_cast<Type6>(header_[0]); }
  uint32_t xid() const { return load_be32(header_) & 0xffffff; }
  // The outermost first.
  std::span<const RelayLayer> relays() const { return {relays_.data(), relay_count_}; }
  std::span<const Ia> ias() const { return {ias_.data(), ia_count_}; }

  // These are empty if absent.
  Bytes client_id() const { return known_.client_id; }
  Bytes server_id() const { return known_.server_id; }
  Bytes option_request() const { return known_.option_request; }
  Bytes vendor_class() const { return known_.vendor_class; }
  Bytes user_class() const { return known_.user_class; }
  Bytes architectures() const { return known_.architectures; }
  Bytes fqdn() const { return known_.fqdn; }
  bool rapid_commit() const { return known_.rapid_commit; }

  // The first instance of any option, by a walk.
  std::optional<Bytes> find(uint16_t code) const;

 private:
  struct Known {
    Bytes client_id, server_id, option_request, vendor_class, user_class, architectures, fqdn;
    bool rapid_commit = false;
  };

  Drop unwrap_relay(Bytes& payload);
  Drop take_option(uint16_t code, Bytes value);
  Drop take_ia(uint16_t code, Bytes value);

  const uint8_t* header_;
  Bytes options_;
  Known known_;
  size_t relay_count_;
  size_t ia_count_;
  std::array<Ia, max_ias> ias_;
  std::array<RelayLayer, max_relays> relays_;
};

std::string_view to_string(Type6 type);

}  // namespace leasehold
