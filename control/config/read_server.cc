#include <fmt/core.h>
#include <sched.h>
#include <sys/un.h>

#include <algorithm>

#include "base/text.h"
#include "control/config/readers.h"
#include "control/config/schema.h"

namespace leasehold::config {

namespace {

constexpr size_t max_tokens = 256;
constexpr size_t max_token_name_size = 64;

bool is_loopback(Address address) {
  return address.is_v4() ? address.as_v4() >> 24 == 127 : address == Address::parse("::1");
}

void match_workers_to_cores(ConfigTable& table, ServerConfig& server) {
  if (server.cores.empty()) return;
  if (!table.is_good("workers")) server.workers = server.cores.size();
  if (server.workers == server.cores.size()) return;
  table.forbid("cores", fmt::format("does not match workers = {}", server.workers),
               "list one core for each worker, or leave `workers` out");
}

}  // namespace

std::string as_socket_path(const Node& node) {
  constexpr size_t limit = sizeof(sockaddr_un::sun_path) - 1;
  if (node.text.size() > limit) {
    reject(node, "is too long for a socket", fmt::format("use a path of at most {} bytes", limit));
  }
  return as_line(node);
}

std::string as_log_level(const Node& node) {
  constexpr std::string_view levels[] = {"trace", "debug", "info", "warning", "error"};
  return normalized(node.text) == "warn" ? "warning" : std::string(levels[as_index(node, levels)]);
}

Removal as_removal(const Node& node) {
  return as_choice<Removal>(
      node, {{"drain", Removal::drain}, {"move", Removal::move}, {"refuse", Removal::refuse}});
}

// RFC 8415 §11.1.
Buffer as_duid(const Node& node) {
  Buffer duid = as_hex(node);
  if (duid.size() < 3 || duid.size() > 130) reject(node, "is not a DUID", "give 3 to 130 bytes");
  return duid;
}

std::vector<unsigned> as_cores(const Node& node) {
  std::vector<unsigned> cores;
  for (const Node& item : items_of(node)) {
    const auto core = static_cast<unsigned>(as_integer(item, 0, CPU_SETSIZE - 1));
    if (std::ranges::count(cores, core) > 0) {
      reject(item, "is listed twice", "give each worker a core of its own");
    }
    cores.push_back(core);
  }
  if (std::ssize(cores) > max_workers) {
    reject(node, "is too long", fmt::format("list at most {} cores", max_workers));
  }
  return cores;
}

ListenAddress as_listen_address(const Node& node) {
  const std::string text = as_line(node);
  const size_t colon = std::min(text.rfind(':'), text.size());
  std::string_view host = std::string_view(text).substr(0, colon);
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  if (has_brackets) host = host.substr(1, host.size() - 2);
  const auto address = Address::parse(host);
  const int64_t port =
      parse_decimal<int64_t>(text.substr(std::min(colon + 1, text.size()))).value_or(0);
  if (!address || address->is_v4() == has_brackets || port < 1 || port > UINT16_MAX) {
    reject(node, "is not an address and a port",
           R"(write it like "10.0.0.1:8067" or "[::1]:8067")");
  }
  return {*address, static_cast<uint16_t>(port)};
}

std::string as_token_name(const Node& node) {
  if (node.text.size() > max_token_name_size)
    reject(node, "is too long", fmt::format("use at most {} bytes", max_token_name_size));
  return as_line(node);
}

http::AccessRole as_role(const Node& node) {
  return static_cast<http::AccessRole>(as_index(node, http::role_names));
}

// Its name is that of the key.
void read_admin_token(ConfigTable& table, std::string_view key, ApiCredentialFiles& files) {
  TokenConfig token{.name = std::string(key), .role = http::AccessRole::admin};
  if (table.read(key, token.file, as_line)) files.tokens.push_back(std::move(token));
}

void read_tokens(ConfigTable& api, std::string_view key, ApiCredentialFiles& files) {
  const Node* node = api.peek(key);
  if (node != nullptr && !std::ranges::all_of(items_of(*node), &Node::is_table)) {
    return api.forbid(key, "is a secret, and this file is stored and shown",
                      "put it in a file of its own, and name that in an [[api.token]]");
  }
  api.for_each_table(key, "[[api.token]]", [&](ConfigTable& table) {
    TokenConfig token;
    read_keys(table, token_keys, token);
    if (files.tokens.size() == max_tokens) {
      throw LimitExceeded(table.line(), fmt::format("there are more than {} tokens", max_tokens),
                          "give one to each program, and not to each machine");
    }
    if (table.is_good("name") &&
        std::ranges::count(files.tokens, token.name, &TokenConfig::name) != 0)
      table.forbid("name", "is that of another token", "give each its own, which events show");
    if (table.is_good("file") &&
        std::ranges::count(files.tokens, token.file, &TokenConfig::file) != 0)
      table.forbid("file", "is that of another token", "give each a file of its own");
    files.tokens.push_back(std::move(token));
  });
}

void read_server(ConfigTable& file, std::string_view key, Config& config) {
  const Node* node = file.find(key);
  if (node == nullptr) return;
  ConfigTable table(*node, "[server]", file.diagnostics());
  read_keys(table, server_keys, config.server);
  match_workers_to_cores(table, config.server);
  table.finish();
}

// So that a mistake in them does not count against [server], without which nothing can start.
void leave_to_options_table(ConfigTable& table, std::string_view key, ServerConfig& /*server*/) {
  table.find(key);
}

void read_options_table(ConfigTable& file, std::string_view key, Config& config) {
  const Node* own = file.find(key);
  const Node* server = file.peek("server");
  const Node* in_server = server != nullptr && server->is_table() ? server->find(key) : nullptr;
  if (own != nullptr && in_server != nullptr) {
    file.diagnostics().error(own->line, "[options] and the options of [server] are one table",
                             "keep them in one place");
  }
  config.options = read_options(own != nullptr ? own : in_server, file.diagnostics());
}

void read_api(ConfigTable& file, std::string_view key, Config& config) {
  const Node* node = file.find(key);
  if (node == nullptr) return;
  ConfigTable table(*node, "[api]", file.diagnostics());
  ApiConfig& api = config.server.api.emplace();
  read_keys(table, api_keys, api);
  read_keys(table, credential_keys, api.files);
  if (api.files.tokens.empty() && table.bad_keys().empty() && table.unknown_keys().empty())
    table.diagnostics().error(table.line(), "[api] has no token", "add an [[api.token]]");
  table.require_both_or_neither("certificate-file", "key-file");
  const bool has_tls = table.has("certificate-file") || table.has("key-file");
  if (!has_tls && table.is_good("listen") && !is_loopback(api.listen.address)) {
    table.forbid("listen", "is not a loopback address, so it needs TLS",
                 "add certificate-file and key-file");
  }
  table.finish();
}

}  // namespace leasehold::config
