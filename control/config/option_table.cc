#include "control/config/option_table.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace leasehold::config {
namespace {

using enum OptionType;

constexpr StandardOption v4_options[] = {
    {1, "subnet-mask", ip, "netmask"},
    {2, "time-offset", i32},
    {3, "routers", ips, "router"},
    {4, "time-servers", ips},
    {5, "ien116-name-servers", ips},
    {6, "dns-servers", ips, "domain-name-servers dns-server"},
    {7, "log-servers", ips, "log-server"},
    {8, "cookie-servers", ips},
    {9, "lpr-servers", ips, "lpr-server"},
    {10, "impress-servers", ips},
    {11, "resource-location-servers", ips},
    {12, "host-name", text, "hostname"},
    {13, "boot-size", u16, "boot-file-size"},
    {14, "merit-dump", text},
    {15, "domain-name", text},
    {16, "swap-server", ip},
    {17, "root-path", text},
    {18, "extensions-path", text, "extension-path"},
    {19, "ip-forwarding", boolean, "ip-forward-enable"},
    {20, "non-local-source-routing", boolean},
    {21, "policy-filter", ips},
    {22, "max-dgram-reassembly", u16, "max-datagram-reassembly"},
    {23, "default-ip-ttl", u8, "default-ttl"},
    {24, "path-mtu-aging-timeout", u32},
    {25, "path-mtu-plateau-table", u16s},
    {26, "interface-mtu", u16, "mtu"},
    {27, "all-subnets-local", boolean},
    {28, "broadcast-address", ip, "broadcast"},
    {29, "perform-mask-discovery", boolean},
    {30, "mask-supplier", boolean},
    {31, "router-discovery", boolean},
    {32, "router-solicitation-address", ip, "router-solicitation"},
    {33, "static-routes", ips, "static-route"},
    {34, "trailer-encapsulation", boolean},
    {35, "arp-cache-timeout", u32, "arp-timeout"},
    {36, "ieee802-3-encapsulation", boolean, "ethernet-encap"},
    {37, "default-tcp-ttl", u8, "tcp-ttl"},
    {38, "tcp-keepalive-interval", u32, "tcp-keepalive"},
    {39, "tcp-keepalive-garbage", boolean},
    {40, "nis-domain", text},
    {41, "nis-servers", ips, "nis-server"},
    {42, "ntp-servers", ips, "ntp-server"},
    {43, "vendor-encapsulated-options", suboptions, "vendor-encap"},
    {44, "netbios-name-servers", ips, "netbios-ns"},
    {45, "netbios-dd-server", ips, "netbios-dd"},
    {46, "netbios-node-type", u8, "netbios-nodetype"},
    {47, "netbios-scope", text},
    {48, "font-servers", ips, "x-windows-fs"},
    {49, "x-display-manager", ips, "x-windows-dm"},
    {60, "vendor-class-identifier", text, "vendor-class"},
    {64, "nisplus-domain", text, "nis+-domain nisplus-domain-name"},
    {65, "nisplus-servers", ips, "nis+-server"},
    {66, "tftp-server-name", text, "tftp-server"},
    {67, "bootfile-name", text, "boot-file-name"},
    {68, "mobile-ip-home-agent", ips, "mobile-ip-home"},
    {69, "smtp-server", ips},
    {70, "pop-server", ips, "pop3-server"},
    {71, "nntp-server", ips},
    {72, "www-server", ips},
    {73, "finger-server", ips},
    {74, "irc-server", ips},
    {77, "user-class", hex},
    {93, "client-architecture", u16s, "pxe-system-type client-system client-arch"},
    {94, "client-interface-id", hex, "pxe-interface-id client-ndi"},
    {97, "client-machine-id", hex, "pxe-client-id uuid-guid"},
    {100, "posix-timezone", text, "pcode"},
    {101, "tzdb-timezone", text, "tcode"},
    {108, "v6-only-preferred", u32, "ipv6-only"},
    {114, "captive-portal", text, "default-url v4-captive-portal"},
    {119, "domain-search", compressed_domains},
    {121, "classless-static-routes", routes,
     "classless-static-route rfc3442-classless-static-routes"},
    {125, "vendor-options", vendor, "vivso vivso-suboptions vendor-id-encap"},
    {138, "capwap-ac", ips, "capwap-ac-v4"},
    {150, "tftp-server-address", ips},
    {175, "ipxe-options", suboptions},
    {209, "pxelinux-config-file", text, "loader-configfile"},
    {210, "pxelinux-path-prefix", text, "loader-pathprefix path-prefix"},
    {211, "pxelinux-reboot-time", u32, "loader-reboottime"},
    {249, "ms-classless-static-routes", routes},
    {252, "wpad-url", text, "wpad"},
};

constexpr StandardOption v6_options[] = {
    {16, "vendor-class", hex},
    {17, "vendor-options", vendor, "vendor-opts"},
    {21, "sip-server-names", domains, "sip-servers-names sip-server-dns sip-server-domain"},
    {22, "sip-server-addresses", ips, "sip-servers-addresses sip-server-addr sip-server"},
    {23, "dns-servers", ips, "name-servers dns-server"},
    {24, "domain-search", domains},
    {27, "nis-servers", ips, "nis-server"},
    {28, "nisplus-servers", ips, "nisp-servers nis+-server"},
    {29, "nis-domain", domain, "nis-domain-name"},
    {30, "nisplus-domain", domain, "nisp-domain-name nis+-domain"},
    {31, "sntp-servers", ips, "sntp-server"},
    {32, "information-refresh-time", u32, "info-refresh-time"},
    {41, "posix-timezone", text, "new-posix-timezone"},
    {42, "tzdb-timezone", text, "new-tzdb-timezone"},
    {52, "capwap-ac", ips, "capwap-ac-v6"},
    {56, "ntp-servers", ntp_servers, "ntp-server"},
    {59, "bootfile-url", text},
    {60, "bootfile-param", texts},
    {61, "client-architecture", u16s, "client-arch-type"},
    {64, "aftr-name", domain},
    {82, "sol-max-rt", u32, "solmax-rt"},
    {83, "inf-max-rt", u32},
    {103, "captive-portal", text, "v6-captive-portal"},
};

using NameIndex = std::map<std::string_view, const StandardOption*>;

NameIndex index_names(Family family) {
  NameIndex index;
  for (const StandardOption& option : standard_options(family)) {
    index.emplace(option.name, &option);
    for (const std::string_view alias : split(option.aliases, " ")) index.emplace(alias, &option);
  }
  return index;
}

constexpr std::string_view set_by_protocol = "remove it";

std::optional<std::string_view> remedy_for_owned_v4(uint16_t code) {
  switch (code) {
    case 51: return "set lease-time on the subnet, pool or host";
    case 58:
    case 59: return "set lease-time, from which the renewal times follow";
    case 54: return "set server-id on the subnet";
    case 80: return "set rapid-commit on the subnet";
    case 118: return "set subnet-selection on the subnet";
    case 61:
    case 82: return "remove it: the request's own is echoed";
    case 50:
    case 52:
    case 53:
    case 55:
    case 57:
    case 81: return set_by_protocol;
    default: return std::nullopt;
  }
}

std::optional<std::string_view> remedy_for_owned_v6(uint16_t code) {
  switch (code) {
    case 2: return "set duid in [server]";
    case 3:
    case 4:
    case 5: return "give the subnet a pool, or the host an address";
    case 25:
    case 26: return "give the subnet a pool with prefix and delegated-length";
    case 14: return "set rapid-commit on the subnet";
    case 1:
    case 18:
    case 135: return "remove it: the request's own is echoed";
    case 6:
    case 8:
    case 9:
    case 12:
    case 13:
    case 79: return set_by_protocol;
    default: return std::nullopt;
  }
}

}  // namespace

std::span<const StandardOption> standard_options(Family family) {
  if (family == Family::v4) return v4_options;
  return v6_options;
}

const StandardOption* find_option(Family family, uint16_t code) {
  const auto options = standard_options(family);
  const auto found = std::ranges::find(options, code, &StandardOption::code);
  return found == options.end() ? nullptr : &*found;
}

const StandardOption* find_option(Family family, std::string_view name) {
  static const NameIndex v4_names = index_names(Family::v4);
  static const NameIndex v6_names = index_names(Family::v6);
  const NameIndex& names = family == Family::v4 ? v4_names : v6_names;
  const auto found = names.find(normalized(name));
  return found == names.end() ? nullptr : found->second;
}

std::optional<std::string_view> remedy_for_owned_option(Family family, uint16_t code) {
  return family == Family::v4 ? remedy_for_owned_v4(code) : remedy_for_owned_v6(code);
}

}  // namespace leasehold::config
