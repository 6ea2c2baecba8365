#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include <bit>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "control/config/parse.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/import/import.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

std::optional<formats::FileFormat> server_named(std::string_view name) {
  const auto format = formats::parse_format(name);
  return format && format != formats::FileFormat::csv ? format : std::nullopt;
}

std::vector<std::string> files_in(const std::string& directory) {
  std::error_code failure;
  const std::filesystem::directory_iterator entries(directory, failure);
  if (failure) throw Error(fmt::format("{}: {}; check the path", directory, failure.message()));
  std::vector<std::string> names;
  for (const auto& entry : entries) {
    if (entry.is_regular_file(failure)) names.push_back(entry.path().filename());
  }
  return names;
}

std::optional<Address> address_of(const sockaddr* socket) {
  if (socket != nullptr && socket->sa_family == AF_INET)
    return Address::v4(ntohl(reinterpret_cast<const sockaddr_in*>(socket)->sin_addr.s_addr));
  if (socket == nullptr || socket->sa_family != AF_INET6) return std::nullopt;
  return Address::v6(reinterpret_cast<const sockaddr_in6*>(socket)->sin6_addr.s6_addr);
}

// With none, the notes tell what could not be worked out.
std::vector<importer::OwnAddress> own_addresses() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  std::vector<importer::OwnAddress> addresses;
  for (const ifaddrs* each = list; each != nullptr; each = each->ifa_next) {
    const auto address = address_of(each->ifa_addr);
    const auto mask = address_of(each->ifa_netmask);
    if (!address || !mask || (each->ifa_flags & IFF_LOOPBACK) != 0) continue;
    const int length = address->is_v4() ? std::popcount(mask->as_v4())
                                        : std::popcount(mask->high()) + std::popcount(mask->low());
    addresses.push_back({each->ifa_name, {*address, static_cast<uint8_t>(length)}});
  }
  return addresses;
}

int run_import_config(const Invocation& invocation) {
  const auto format =
      server_named(invocation.arguments.contains("from") ? invocation.arguments.at("from") : "");
  if (!format || !invocation.lists.contains("files")) {
    complain("leasectl: import-config needs --from dhcpd, dnsmasq or kea, and a FILE");
    return exit_usage;
  }
  importer::Job job{.format = *format,
                    .paths = invocation.lists.at("files"),
                    .own_addresses = own_addresses(),
                    .files = {config::read_config_text, files_in}};
  if (invocation.lists.contains("interface")) job.interfaces = invocation.lists.at("interface");
  const importer::ImportedConfig imported = importer::import_config(job);
  if (invocation.json) {
    print_json({{"config", imported.config}, {"notes", imported.notes}});
  } else {
    fmt::print("{}", imported.config);
  }
  for (const std::string& note : imported.notes) complain(note);
  return exit_done;
}

}  // namespace

Command import_config_command() {
  const auto is_server = [](std::string_view name) { return server_named(name).has_value(); };
  return {"import-config",
          "Print the configuration of dhcpd, dnsmasq or Kea as TOML; needs no server",
          {{"--from", "dhcpd|dnsmasq|kea", "The server that the files are for", is_server},
           {"--interface", "NAME",
            "A port's interface, in place of those that the files name; repeatable", nullptr,
            Parameter::Kind::repeated},
           {"files", "FILE", "The files to convert; several are merged into one configuration",
            nullptr, Parameter::Kind::list}},
          run_import_config};
}

}  // namespace leasehold::leasectl
