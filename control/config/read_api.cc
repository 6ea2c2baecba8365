#include "control/config/readers.h"

namespace leasehold {
namespace {

bool is_loopback(Address address) {
  return address.is_v4() ? address.as_v4() >> 24 == 127 : address == Address::parse("::1");
}

ListenAddress as_listen_address(const Node& node) {
  const std::string text = as_line(node);
  const size_t colon = std::min(text.rfind(':'), text.size());
  std::string_view host = std::string_view(text).substr(0, colon);
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  if (has_brackets) host = host.substr(1, host.size() - 2);
  const auto address = Address::parse(host);
  const int64_t port = parse_integer(text.substr(std::min(colon + 1, text.size()))).value_or(0);
  if (!address || address->is_v4() == has_brackets || port < 1 || port > UINT16_MAX) {
    reject(node, "is not an address and a port",
           R"(write it like "10.0.0.1:8067" or "[::1]:8067")");
  }
  return {*address, static_cast<uint16_t>(port)};
}

void forbid_secrets(Table& table) {
  for (const std::string_view key : {"token", "key"}) {
    table.forbid(key, "is a secret, and this file is stored and shown",
                 "put it in a file of its own, and name that with " + std::string(key) + "-file");
  }
}

void read_tls(Table& table, ApiConfig& api) {
  if (table.find("certificate-file") != nullptr || table.find("key-file") != nullptr) {
    table.require("certificate-file", api.certificate_file, as_line);
    table.require("key-file", api.key_file, as_line);
  } else if (api.listen.port != 0 && !is_loopback(api.listen.address)) {
    table.forbid("listen", "is not a loopback address, so it needs TLS",
                 "add certificate-file and key-file");
  }
}

}  // namespace

std::optional<ApiConfig> read_api(Table& file) {
  const Node* node = file.find("api");
  if (node == nullptr) return std::nullopt;
  Table table(*node, "[api]", file.diagnostics());
  ApiConfig api;
  table.require("listen", api.listen, as_listen_address);
  table.require("token-file", api.token_file, as_line);
  read_tls(table, api);
  forbid_secrets(table);
  table.finish();
  return api;
}

}  // namespace leasehold
