#include "control/explain/decoded.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "control/config/option_table.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"
#include "dataplane/wire/dns_name.h"

namespace leasehold::explain {
namespace {

// The options that no configuration sets, or that read better under another name.
constexpr config::StandardOption protocol_options4[] = {
    {option4::requested_address, "requested-address", config::OptionType::ip},
    {option4::lease_time, "lease-time", config::OptionType::u32},
    {option4::server_id, "server-id", config::OptionType::ip},
    {option4::parameter_list, "asks-for", config::OptionType::u8s},
    {option4::message, "message", config::OptionType::text},
    {option4::max_size, "max-size", config::OptionType::u16},
    {option4::renewal_time, "renewal-time", config::OptionType::u32},
    {option4::rebinding_time, "rebinding-time", config::OptionType::u32},
    {option4::client_id, "client-id", config::OptionType::hex},
    {option4::boot_file, "boot-file", config::OptionType::text},
    {option4::user_class, "user-class", config::OptionType::text},
    {option4::rapid_commit, "rapid-commit", config::OptionType::hex},
    {option4::fqdn, "fqdn", config::OptionType::hex},
};
constexpr config::StandardOption protocol_options6[] = {
    {option6::client_id, "client-id", config::OptionType::hex},
    {option6::server_id, "server-id", config::OptionType::hex},
    {option6::option_request, "asks-for", config::OptionType::u16s},
    {option6::preference, "preference", config::OptionType::u8},
    {8, "elapsed-time", config::OptionType::u16},
    {option6::rapid_commit, "rapid-commit", config::OptionType::hex},
    {option6::user_class, "user-class", config::OptionType::texts},
    {option6::fqdn, "fqdn", config::OptionType::hex},
    {option6::boot_url, "boot-file", config::OptionType::text},
};

// A field that recurs gets a list.
void add(Decoded& message, const std::string& name, const std::string& value, uint16_t code = 0) {
  const auto found = std::ranges::find(message.fields, name, &Decoded::Field::name);
  if (found == message.fields.end()) return message.fields.push_back({name, value, code});
  if (found->value != value) found->value += ", " + value;
}

void add_address(Decoded& message, const std::string& name, Address address) {
  if (address) add(message, name, to_string(address));
}

void add_text(Decoded& message, const std::string& name, Bytes text) {
  if (!text.empty()) add(message, name, to_printable(text));
}

void add_option(Decoded& message, uint16_t code, Bytes value) {
  const Family family = message.headers.family();
  const std::span<const config::StandardOption> own =
      family == Family::v4 ? std::span<const config::StandardOption>(protocol_options4)
                           : protocol_options6;
  const auto found = std::ranges::find(own, code, &config::StandardOption::code);
  const config::StandardOption* known =
      found != own.end() ? &*found : config::find_option(family, code);
  std::string text = value.empty() ? "yes" : to_hex(value);
  if (known != nullptr && known->type == config::OptionType::text) {
    text = to_printable(without_trailing_nuls(value));
  } else if (const auto items = known != nullptr && !value.empty()
                                    ? config::decode_option(family, known->type, value)
                                    : std::nullopt) {
    text.clear();
    for (const std::string& item : *items)
      text += (text.empty() ? "" : ", ") + to_printable(bytes_of(item));
  }
  add(message, known != nullptr ? std::string(known->name) : fmt::format("option-{}", code), text,
      code);
}

Bytes up_to_nul(Bytes field) { return field.first(std::ranges::find(field, 0) - field.begin()); }

bool read4(Bytes payload, Decoded& decoded) {
  ParsedMessage4 message;
  if (message.parse(payload) != Drop::none) return false;
  decoded.type = to_string(message.type());
  decoded.is_reply = message.op() == bootp::reply;
  decoded.xid = message.xid();
  decoded.client.assign(message.chaddr().begin(), message.chaddr().end());
  if (message.yiaddr()) decoded.leases.push_back({{message.yiaddr(), 0}});
  add_address(decoded, "address", message.yiaddr());
  add_address(decoded, "client-address", message.ciaddr());
  add_address(decoded, "relay", message.giaddr());
  add_text(decoded, "circuit-id", message.circuit_id());
  add_text(decoded, "remote-id", message.remote_id());
  add_address(decoded, "next-server", message.siaddr());
  const uint8_t overloaded =
      message.option(option4::overload).empty() ? 0 : message.option(option4::overload)[0];
  if ((overloaded & 1) == 0)
    add_text(decoded, "boot-file", up_to_nul(payload.subspan(bootp::file, bootp::file_size)));
  if ((overloaded & 2) == 0)
    add_text(decoded, "server-name", up_to_nul(payload.subspan(bootp::sname, bootp::sname_size)));
  for (uint8_t code = 1; code != option4::end; ++code) {
    const bool is_told = code == option4::message_type || code == option4::overload ||
                         code == option4::relay_information;
    if (message.has(code) && !is_told) add_option(decoded, code, message.option(code));
  }
  return true;
}

void add_status(Decoded& decoded, Bytes value) {
  constexpr auto names = std::to_array<std::string_view>(
      {"success", "unspecified-failure", "no-addresses", "no-binding", "not-on-link",
       "use-multicast", "no-prefixes"});
  const uint16_t code = value.size() >= 2 ? load_be16(value.data()) : 0;
  if (code != 0)
    add(decoded, "status", code < names.size() ? std::string(names[code]) : std::to_string(code));
}

// RFC 8415 §21.6, §21.22.
void add_ia(Decoded& decoded, const Message6& message, const Ia& ia) {
  walk_options6(message.at(ia.options), [&](uint16_t code, Bytes value) {
    if (code == option6::status) add_status(decoded, value);
    const Prefix listed = ia.is_lease(code, value.size()) ? ia.lease_in(value.data()) : Prefix();
    if (!listed.address) return;
    const Seconds lifetime = load_be32(&value[ia.is_prefix ? 4 : 20]);
    const char* name =
        !decoded.is_reply ? "requested-address" : (lifetime != 0 ? "address" : "withdrawn");
    add(decoded, name, ia.is_prefix ? to_string(listed) : to_string(listed.address));
    if (!decoded.is_reply || lifetime == 0) return;
    add(decoded, "lease-time", std::to_string(lifetime));
    decoded.leases.push_back({listed, message.iaid(ia)});
  });
}

// Returns the message inside all layers of either direction.
Bytes unwrap(Bytes payload, Decoded& decoded) {
  const auto is_layer = [](uint8_t type) {
    return Type6{type} == Type6::relay_forward || Type6{type} == Type6::relay_reply;
  };
  while (payload.size() >= RelayLayer::header_size && is_layer(payload[0])) {
    add_address(decoded, "relay", Address::v6(&payload[2]));
    walk_options6(std::exchange(payload, {}).subspan(RelayLayer::header_size),
                  [&](uint16_t code, Bytes value) {
                    if (code == option6::relay_message) payload = value;
                    if (code == option6::interface_id) add_text(decoded, "circuit-id", value);
                  });
  }
  return payload;
}

bool read6(Bytes payload, Decoded& decoded) {
  payload = unwrap(payload, decoded);
  ParsedMessage6 message;
  if (message.parse(payload) != Drop::none) return false;
  const Type6 type = message.type();
  decoded.type = to_string(type);
  decoded.is_reply =
      type == Type6::advertise || type == Type6::reply || type == Type6::leasequery_reply;
  decoded.xid = message.xid();
  decoded.client.assign(message.client_id().begin(), message.client_id().end());
  for (const Ia& ia : message.ias()) add_ia(decoded, message, ia);
  walk_options6(payload.subspan(4), [&](uint16_t code, Bytes value) {
    if (code == option6::status) return add_status(decoded, value);
    if (code != option6::ia_na && code != option6::ia_pd) add_option(decoded, code, value);
  });
  return true;
}

bool is_server_port(uint16_t port) {
  return port == udp_port::server4 || port == udp_port::server6 || port == udp_port::boot_service;
}

}  // namespace

std::string_view Decoded::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found != fields.end() ? std::string_view(found->value) : std::string_view();
}

std::optional<Decoded> decode(Bytes frame) {
  Datagram datagram;
  if (parse_datagram(frame, datagram) != Drop::none) return std::nullopt;
  if (!is_server_port(datagram.to.port) && !is_server_port(datagram.from.port) &&
      datagram.to.port != udp_port::client6)
    return std::nullopt;
  Decoded decoded{static_cast<const PacketHeaders&>(datagram)};
  const bool is_sound =
      (datagram.family() == Family::v4 ? read4 : read6)(datagram.payload, decoded);
  return is_sound ? std::optional(std::move(decoded)) : std::nullopt;
}

}  // namespace leasehold::explain
