#pragma once

#include "base/address.h"

// The standard DHCP options by name, for the configuration, the importers and the manual.

namespace leasehold::config {

enum class OptionType : uint8_t {
  ip,
  ips,
  u8,
  u8s,
  u16,
  u16s,
  u32,
  u32s,
  i32,
  i32s,
  boolean,
  text,
  texts,  // each after its length
  hex,
  domain,
  domains,
  compressed_domains,  // RFC 3397
  routes,              // RFC 3442
  ntp_servers,         // RFC 5908
  suboptions,
  vendor,  // an enterprise number and its sub-options: RFC 3925, RFC 8415 §21.17
};

// As `type` is written in a configuration, in the order of OptionType.
inline constexpr std::string_view option_type_names[] = {"ip",
                                                         "ips",
                                                         "u8",
                                                         "u8s",
                                                         "u16",
                                                         "u16s",
                                                         "u32",
                                                         "u32s",
                                                         "i32",
                                                         "i32s",
                                                         "bool",
                                                         "text",
                                                         "texts",
                                                         "hex",
                                                         "domain",
                                                         "domains",
                                                         "compressed-domains",
                                                         "routes",
                                                         "ntp-servers",
                                                         "suboptions",
                                                         "vendor"};

constexpr std::string_view name_of(OptionType type) {
  return option_type_names[static_cast<size_t>(type)];
}

struct StandardOption {
  uint16_t code;
  std::string_view name;
  OptionType type;
  std::string_view aliases;  // as ISC dhcpd, Kea and dnsmasq spell it, with spaces between
};

std::span<const StandardOption> standard_options(Family family);
const StandardOption* find_option(Family family, uint16_t code);
// By name or alias, in any letter case.
const StandardOption* find_option(Family family, std::string_view name);

// For an option that the server itself fills in or must not send: what to do instead.
std::optional<std::string_view> remedy_for_owned_option(Family family, uint16_t code);

// A value's items as a configuration writes them. Nothing if the bytes are not of that type, or if
// only hex can tell them.
std::optional<std::vector<std::string>> decode_option(Family family, OptionType type, Bytes value);

// For people: "10.0.0.2, 10.0.0.3". Hex where the option is unknown or malformed.
std::string describe_option(Family family, uint16_t code, Bytes value);

}  // namespace leasehold::config
