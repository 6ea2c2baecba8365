#include "dataplane/wire/dhcp6.h"

#include <algorithm>

namespace leasehold {
namespace {

// RFC 8415 §11.1: a type, then 1 to 128 bytes.
bool is_duid(Bytes value) { return value.size() >= 3 && value.size() <= 130; }

}  // namespace

Drop Message6::parse(Bytes payload) {
  relay_count_ = ia_count_ = 0;
  known_ = {};
  while (!payload.empty() && static_cast<Type6>(payload[0]) == Type6::relay_forward) {
    if (const Drop drop = unwrap_relay(payload); drop != Drop::none) return drop;
  }
  if (payload.size() < 4) return Drop::short_message;
  header_ = payload.data();
  if (type() == Type6::relay_reply) return Drop::not_a_request;
  options_ = payload.subspan(4);
  Drop drop = Drop::none;
  const bool sound = walk_options6(options_, [&](uint16_t code, Bytes value) {
    if (drop == Drop::none) drop = take_option(code, value);
  });
  return sound ? drop : Drop::bad_option;
}

Drop Message6::unwrap_relay(Bytes& payload) {
  if (relay_count_ == max_relays) return Drop::relay_too_deep;
  if (payload.size() < RelayLayer::header_size) return Drop::short_message;
  RelayLayer& layer = relays_[relay_count_++];
  layer = {.header = payload.data()};
  Bytes inner;
  const bool sound =
      walk_options6(payload.subspan(RelayLayer::header_size), [&](uint16_t code, Bytes value) {
        switch (code) {
          case option6::relay_message: inner = value; break;
          case option6::interface_id: layer.interface_id = value; break;
          case option6::remote_id: layer.remote_id = value; break;
          case option6::client_link_layer: layer.client_link_layer = value; break;
          case option6::relay_source_port: layer.source_port = value; break;
          default: break;
        }
      });
  if (!sound) return Drop::bad_option;
  payload = inner;
  return inner.empty() ? Drop::bad_relay : Drop::none;
}

// RFC 8415 §16: unknown options are skipped. So is IA_TA, which RFC 9915 §21.5 retires.
Drop Message6::take_option(uint16_t code, Bytes value) {
  switch (code) {
    case option6::client_id:
      known_.client_id = value;
      return is_duid(value) ? Drop::none : Drop::bad_option;
    case option6::server_id:
      known_.server_id = value;
      return is_duid(value) ? Drop::none : Drop::bad_option;
    case option6::ia_na:
    case option6::ia_pd: return take_ia(code, value);
    case option6::option_request: known_.option_request = value; break;
    case option6::vendor_class: known_.vendor_class = value; break;
    case option6::user_class: known_.user_class = value; break;
    case option6::architectures: known_.architectures = value; break;
    case option6::fqdn: known_.fqdn = value; break;
    case option6::rapid_commit: known_.rapid_commit = true; break;
    default: break;
  }
  return Drop::none;
}

Drop Message6::take_ia(uint16_t code, Bytes value) {
  constexpr size_t fixed_size = 12;  // IAID, T1, T2
  if (value.size() < fixed_size) return Drop::bad_option;
  const Ia ia{value.subspan(fixed_size), load_be32(value.data()), code == option6::ia_pd};
  if (!walk_options6(ia.options, [](uint16_t, Bytes) {})) return Drop::bad_option;
  // RFC 8415 §12: an IAID is unique among the client's IAs of one type.
  const bool repeated = std::ranges::any_of(ias(), [&](const Ia& other) {
    return other.iaid == ia.iaid && other.is_prefix == ia.is_prefix;
  });
  if (repeated) return Drop::none;
  if (ia_count_ == max_ias) return Drop::too_many_ias;
  ias_[ia_count_++] = ia;
  return Drop::none;
}

std::optional<Bytes> Message6::find(uint16_t code) const {
  std::optional<Bytes> found;
  walk_options6(options_, [&](uint16_t each, Bytes value) {
    if (each == code && !found) found = value;
  });
  return found;
}

std::string_view to_string(Type6 type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"unknown", "solicit", "advertise", "request", "confirm", "renew", "rebind", "reply",
       "release", "decline", "reconfigure", "information-request", "relay-forward", "relay-reply",
       "leasequery", "leasequery-reply"});
  const auto number = static_cast<size_t>(type);
  return names[number < names.size() ? number : 0];
}

}  // namespace leasehold
