#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "control/config/parse.h"

namespace leasehold::config {
namespace {

std::string toml_string(std::string_view text) {
  std::string written = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    const bool is_plain = byte >= ' ' && byte != 0x7f && letter != '"' && letter != '\\';
    written += is_plain ? std::string(1, letter) : fmt::format("\\u{:04x}", byte);
  }
  return written + '"';
}

Prefix subnet_of(const std::string& pool, std::string_view interface,
                 std::span<const Prefix> addresses) {
  const auto range = Range::parse(pool);
  if (!range) {
    throw Error(fmt::format("--pool {} is not a range; write it like 10.0.0.100-10.0.0.199",
                            in_quotes(pool)));
  }
  std::string held;
  for (const Prefix& address : addresses) {
    if (address.range().contains(*range)) return {address.range().first, address.length};
    held += (held.empty() ? "" : ", ") + to_string(address);
  }
  throw Error(fmt::format(
      "--pool {} is in no subnet of {}, which has {}; choose another pool, or add an address "
      "with `ip address add ADDRESS/LENGTH dev {}`",
      pool, interface, held.empty() ? "no address" : held, interface));
}

}  // namespace

std::string trial_config(std::string_view interface, std::span<const Prefix> interface_addresses,
                         std::span<const std::string> pools, const ServerConfig& server) {
  std::map<Prefix, std::string> pool_tables;
  for (const std::string& pool : pools) {
    pool_tables[subnet_of(pool, interface, interface_addresses)] +=
        fmt::format("\n[[subnet.pool]]\nrange = {}\n", toml_string(pool));
  }
  std::string text =
      fmt::format("[server]\ndata-dir = {}\nsocket = {}\n\n[[port]]\ninterface = {}\n",
                  toml_string(server.data_dir), toml_string(server.socket), toml_string(interface));
  for (const auto& [cidr, tables] : pool_tables) {
    text += fmt::format("\n[[subnet]]\ncidr = \"{}\"\nlink = {}\n{}", to_string(cidr),
                        toml_string(interface), tables);
  }
  return text;
}

}  // namespace leasehold::config
