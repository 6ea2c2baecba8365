#include "dataplane/wire/dhcp4.h"

#include <utility>

namespace leasehold {
namespace {

// RFC 3396 §7: instances are joined in the order options, file, sname.
[[gnu::cold, gnu::noinline]] Drop join_options(Bytes message, Layout4& layout,
                                               Layout4::Joined& room) {
  const Bytes field = message.subspan(bootp::options);
  unsigned used = 0;
  walk_options4(field, [&](uint8_t code, Bytes value) {
    if (code == option4::overload) used = value.size() == 1 ? value[0] : UINT8_MAX;
  });
  if (used > 3) return Drop::bad_option;
  const std::array<Bytes, 3> fields{
      field, message.subspan(bootp::file, (used & 1) != 0 ? bootp::file_size : 0),
      message.subspan(bootp::sname, (used & 2) != 0 ? bootp::sname_size : 0)};

  layout.options = {};
  for (const Bytes each : fields) {
    const bool sound = walk_options4(each, [&](uint8_t code, Bytes value) {
      layout.options[code] = {bootp::options, layout.options[code].size + value.size()};
    });
    if (!sound) return Drop::bad_option;
  }
  size_t offset = bootp::options;
  for (Extent& value : layout.options) {
    if (value.is_present()) offset += std::exchange(value, {offset, 0}).size;
  }
  uint8_t* const copy = &room[room.size() - Layout4::max_size - bootp::options];
  std::memcpy(copy, message.data(), bootp::options);
  for (const Bytes each : fields) {
    walk_options4(each, [&](uint8_t code, Bytes part) {
      Extent& value = layout.options[code];
      std::memcpy(copy + value.end(), part.data(), part.size());
      value.size += static_cast<uint16_t>(part.size());
    });
  }
  layout.joined = copy;
  return Drop::none;
}

// The usual message has each option once and in the options field, and needs no copy.
Drop parse_options(Reader message, Layout4& layout, Layout4::Joined& room) {
  const Extent whole(0, message.size());
  bool repeats = false;
  const bool sound =
      walk_options4(message, whole.after(bootp::options), [&](uint8_t code, Extent value) {
        repeats |= std::exchange(layout.options[code], value).is_present();
      });
  if (!sound) return Drop::bad_option;
  if (!repeats && !layout.options[option4::overload].is_present()) return Drop::none;
  return join_options(message.read(whole), layout, room);
}

// Some switches fill option 82 with a format of their own. It is echoed all the same.
Layout4::Relay parse_relay_information(Reader message, Extent option) {
  Layout4::Relay relay;
  const bool sound = walk_options4<true>(message, option, [&](uint8_t code, Extent value) {
    switch (code) {
      case 1: relay.circuit_id = value; break;
      case 2: relay.remote_id = value; break;
      case 5: relay.link_selection = value; break;
      case 11: relay.server_id_override = value; break;
      case 19: relay.source_port = true; break;
      default: break;
    }
  });
  return sound ? relay : Layout4::Relay();
}

}  // namespace

Drop Layout4::parse(Reader message, Joined& room) {
  joined = nullptr;
  if (message.size() < bootp::cookie) return Drop::short_message;
  if (message.size() > max_size) return Drop::long_message;
  type = Type4::bootp;
  op = message.u8(bootp::op);
  htype = message.u8(bootp::htype);
  hlen = message.u8(bootp::hlen);
  fqdn_flags = 0;
  relay = {};
  ipxe_features = 0;
  zero_bytes<sizeof options>(options.data());
  if (hlen > 16) return Drop::bad_hardware_length;
  // RFC 951 leaves the vendor area free: without the cookie it is BOOTP with no options.
  if (message.size() < bootp::options || message.be32(bootp::cookie) != bootp::magic)
    return Drop::none;
  if (const Drop drop = parse_options(message, *this, room); drop != Drop::none) return drop;
  if (joined != nullptr) message = Reader({joined, bootp::options + max_size});

  if (const Extent value = options[option4::message_type]; value.is_present()) {
    if (value.size != 1 || message.u8(value.offset) == 0) return Drop::bad_option;
    type = static_cast<Type4>(message.u8(value.offset));
  }
  if (const Extent fqdn = options[option4::fqdn]; !fqdn.empty())
    fqdn_flags = message.u8(fqdn.offset);
  relay = parse_relay_information(message, options[option4::relay_information]);
  walk_options4(message, options[option4::ipxe], [&](uint8_t code, Extent /*version*/) {
    if (code >= ipxe_feature::first && code <= ipxe_feature::last)
      ipxe_features |= uint64_t{1} << (code - ipxe_feature::first);
  });
  for (const uint8_t code : shared_options4) message.pin(options[code]);
  return Drop::none;
}

Drop ParsedMessage4::parse(Bytes payload) {
  const Drop drop = own_layout_.parse(Reader(payload), joined_);
  static_cast<Message4&>(*this) = {payload.data(), own_layout_};
  return drop;
}

std::string_view to_string(Type4 type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"bootp", "discover", "offer", "request", "decline", "ack", "nak", "release", "inform",
       "unknown", "leasequery", "lease-unassigned", "lease-unknown", "lease-active"});
  const auto number = static_cast<size_t>(type);
  return number < names.size() ? names[number] : "unknown";
}

}  // namespace leasehold
