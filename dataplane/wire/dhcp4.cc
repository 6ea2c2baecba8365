#include "dataplane/wire/dhcp4.h"

namespace leasehold {

Drop Message4::parse(Bytes payload) {
  if (payload.size() < bootp::cookie) return Drop::short_message;
  if (payload.size() > max_size) return Drop::long_message;
  header_ = base_ = payload.data();
  type_ = Type4::bootp;
  zero_bytes<sizeof ranks_>(ranks_.data());
  values_[0] = {};
  relay_ = {};
  if (header_[bootp::hlen] > 16) return Drop::bad_hardware_length;
  // RFC 951 leaves the vendor area free: without the cookie it is BOOTP with no options.
  if (payload.size() < bootp::options || load_be32(header_ + bootp::cookie) != bootp::magic) {
    return Drop::none;
  }
  if (const Drop drop = parse_options(payload.subspan(bootp::options)); drop != Drop::none) {
    return drop;
  }
  if (has(option4::message_type)) {
    const Bytes type = option(option4::message_type);
    if (type.size() != 1 || type[0] == 0) return Drop::bad_option;
    type_ = static_cast<Type4>(type[0]);
  }
  if (has(option4::relay_information)) parse_relay_information();
  return Drop::none;
}

// The usual message has each option once and in the options field, and needs no copy.
Drop Message4::parse_options(Bytes field) {
  const uint8_t* const header = header_;
  uint8_t repeated = 0;
  uint8_t rank = 0;  // it can wrap only after a repeat
  const bool sound = walk_options4(field, [&](uint8_t code, Bytes value) {
    repeated |= ranks_[code];
    ranks_[code] = ++rank;
    values_[rank] = {static_cast<uint16_t>(value.data() - header),
                     static_cast<uint16_t>(value.size())};
  });
  if (!sound) return Drop::bad_option;
  return repeated != 0 || has(option4::overload) ? join_options(field) : Drop::none;
}

// RFC 3396 §7: instances are joined in the order options, file, sname.
[[gnu::cold, gnu::noinline]] Drop Message4::join_options(Bytes field) {
  unsigned used = 0;
  walk_options4(field, [&](uint8_t code, Bytes value) {
    if (code == option4::overload) used = value.size() == 1 ? value[0] : UINT8_MAX;
  });
  if (used > 3) return Drop::bad_option;
  const std::array<Bytes, 3> fields{
      field, Bytes(header_ + bootp::file, (used & 1) != 0 ? bootp::file_size : 0),
      Bytes(header_ + bootp::sname, (used & 2) != 0 ? bootp::sname_size : 0)};

  // Here each code is its own rank.
  ranks_ = {};
  values_ = {};
  for (const Bytes each : fields) {
    const bool sound = walk_options4(each, [&](uint8_t code, Bytes value) {
      ranks_[code] = code;
      values_[code].size += static_cast<uint16_t>(value.size());
    });
    if (!sound) return Drop::bad_option;
  }
  uint16_t offset = 0;
  for (Value& value : values_) {
    value.offset = offset;
    offset += value.size;
    value.size = 0;
  }
  for (const Bytes each : fields) {
    walk_options4(each, [&](uint8_t code, Bytes part) {
      Value& value = values_[code];
      std::memcpy(joined_.data() + value.offset + value.size, part.data(), part.size());
      value.size += static_cast<uint16_t>(part.size());
    });
  }
  base_ = joined_.data();
  return Drop::none;
}

// Some switches fill option 82 with a format of their own. It is echoed all the same.
void Message4::parse_relay_information() {
  const bool sound =
      walk_options4<true>(option(option4::relay_information), [&](uint8_t code, Bytes value) {
        switch (code) {
          case 1: relay_.circuit_id = value; break;
          case 2: relay_.remote_id = value; break;
          case 5: relay_.link_selection = address_in(value); break;
          case 11: relay_.server_id_override = address_in(value); break;
          case 19: relay_.source_port = true; break;
          default: break;
        }
      });
  if (!sound) relay_ = {};
}

std::string_view to_string(Type4 type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"bootp", "discover", "offer", "request", "decline", "ack", "nak", "release", "inform",
       "unknown", "leasequery", "lease-unassigned", "lease-unknown", "lease-active"});
  const auto number = static_cast<size_t>(type);
  return number < names.size() ? names[number] : "unknown";
}

}  // namespace leasehold
