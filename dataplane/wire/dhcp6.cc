#include "dataplane/wire/dhcp6.h"

#include <algorithm>
#include <utility>

namespace leasehold {
namespace {

// RFC 8415 §11.1: a type, then 1 to 128 bytes.
bool is_duid(Extent value) { return value.size >= 3 && value.size <= 130; }

// Leaves `layout.message` at what the layer holds.
Drop unwrap_relay(Reader payload, Layout6& layout) {
  const Extent whole = std::exchange(layout.message, {});
  if (layout.relay_count == Layout6::max_relays) return Drop::relay_too_deep;
  if (whole.size < RelayLayer::header_size) return Drop::short_message;
  RelayLayer& layer = layout.relays[layout.relay_count++];
  layer = {.offset = whole.offset, .hops = payload.u8(whole.offset + 1)};
  const auto mac_in = [&](Extent value) {
    const bool is_mac = value.size == 2 + 6 && payload.be16(value.offset) == hardware_ethernet;
    return is_mac ? value.after(2) : Extent();
  };
  const bool sound = walk_options6(payload, whole.after(RelayLayer::header_size),
                                   [&](uint16_t code, Extent value) {
                                     switch (code) {
                                       case option6::relay_message: layout.message = value; break;
                                       case option6::interface_id:
                                         layer.interface_id = value;
                                         break;
                                       case option6::remote_id: layer.remote_id = value; break;
                                       case option6::client_link_layer:
                                         layer.client_mac = mac_in(value);
                                         break;
                                       case option6::relay_source_port:
                                         layer.source_port = value;
                                         break;
                                       default: break;
                                     }
                                   });
  if (!sound) return Drop::bad_option;
  return layout.message.empty() ? Drop::bad_relay : Drop::none;
}

Drop take_ia(Reader payload, uint16_t code, Extent value, Layout6& layout) {
  if (value.size < Ia::fixed_size) return Drop::bad_option;
  Ia ia{value.after(Ia::fixed_size), code == option6::ia_pd, layout.listed_count,
        layout.listed_count};
  const bool sound = walk_options6(payload, ia.options, [&](uint16_t inner, Extent lease) {
    if (ia.is_lease(inner, lease.size)) layout.listed[ia.end_of_listed++] = lease.offset;
  });
  if (!sound) return Drop::bad_option;
  // RFC 8415 §12: an IAID is unique among the client's IAs of one type.
  const auto is_the_same = [&](const Ia& other) {
    return other.is_prefix == ia.is_prefix &&
           equal(payload.read(other.iaid()), payload.read(ia.iaid()));
  };
  if (std::any_of(layout.ias.data(), layout.ias.data() + layout.ia_count, is_the_same))
    return Drop::none;
  if (layout.ia_count == Layout6::max_ias) return Drop::too_many_ias;
  layout.ias[layout.ia_count++] = ia;
  layout.listed_count = ia.end_of_listed;
  return Drop::none;
}

// RFC 8415 §16: unknown options are skipped. So is IA_TA, which RFC 9915 §21.5 retires.
Drop take_option(Reader payload, uint16_t code, Extent value, Layout6& layout) {
  Layout6::Known& known = layout.known;
  const auto shared = [&] {
    payload.pin(value);
    return value;
  };
  switch (code) {
    case option6::client_id:
      known.client_id = value;
      return is_duid(value) ? Drop::none : Drop::bad_option;
    case option6::server_id:
      known.server_id = shared();
      return is_duid(value) ? Drop::none : Drop::bad_option;
    case option6::ia_na:
    case option6::ia_pd: return take_ia(payload, code, value, layout);
    case option6::option_request: known.option_request = shared(); break;
    case option6::elapsed_time: known.elapsed_time = value; break;
    case option6::vendor_class: known.vendor_class = shared(); break;
    case option6::user_class: known.user_class = shared(); break;
    case option6::architectures: known.architectures = shared(); break;
    case option6::fqdn:
      known.fqdn = value;
      known.fqdn_flags = value.empty() ? 0 : payload.u8(value.offset);
      break;
    case option6::rapid_commit: known.rapid_commit = true; break;
    default: break;
  }
  return Drop::none;
}

}  // namespace

Drop Layout6::parse(Reader payload) {
  if (payload.size() > max_size) return Drop::long_message;
  relay_count = ia_count = listed_count = 0;
  known = {};
  message = {0, payload.size()};
  while (!message.empty() && Type6{payload.u8(message.offset)} == Type6::relay_forward) {
    if (const Drop drop = unwrap_relay(payload, *this); drop != Drop::none) return drop;
  }
  nearest = relay_count != 0 ? relays[relay_count - 1] : RelayLayer();
  if (message.size < 4) return Drop::short_message;
  type = Type6{payload.u8(message.offset)};
  if (type == Type6::relay_reply) return Drop::not_a_request;
  Drop drop = Drop::none;
  const bool sound = walk_options6(payload, message.after(4), [&](uint16_t code, Extent value) {
    if (drop == Drop::none) drop = take_option(payload, code, value, *this);
  });
  return sound ? drop : Drop::bad_option;
}

Drop ParsedMessage6::parse(Bytes payload) {
  static_cast<Message6&>(*this) = {payload.data(), own_layout_};
  return own_layout_.parse(Reader(payload));
}

std::optional<Bytes> Message6::find(uint16_t code) const {
  std::optional<Bytes> found;
  walk_options6(at(layout_->message.after(4)), [&](uint16_t each, Bytes value) {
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
