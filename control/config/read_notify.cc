#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "control/config/readers.h"
#include "control/config/schema.h"
#include "control/http/endpoint.h"
#include "control/http/message.h"

namespace leasehold::config {

namespace {

constexpr size_t max_consumers = 64;
constexpr size_t max_name_size = 64;
constexpr Seconds max_timeout = 3600;
constexpr size_t max_socket_path_size = 107;

Event as_event(const Node& node) { return static_cast<Event>(as_index(node, event_names())); }

// Errors quote no argument and no URL, since either may hold a secret.
std::string as_argument(const Node& node) {
  if (node.is_list() || node.is_table() || node.text.find('\0') != std::string::npos)
    throw ConfigError(node.line, "an item of exec cannot be an argument",
                      "give text with no zero byte");
  return node.text;
}

std::string as_absolute_path(const Node& node, const std::string& example) {
  std::string path = as_line(node);
  if (!path.starts_with('/'))
    reject(node, "is not an absolute path", "give one such as " + example);
  return path;
}

void require_one_destination(const ConfigTable& table) {
  std::vector<std::string_view> names;
  for (const auto& row : destination_keys)
    names.insert(names.end(), row.names.begin(), row.names.end());
  std::erase(names, "");
  const auto given =
      std::ranges::count_if(names, [&](std::string_view name) { return table.has(name); });
  if (given == 1) return;
  table.diagnostics().error(
      table.line(),
      given == 0 ? "[[notify]] has nowhere to send events" : "[[notify]] has several destinations",
      "give it one of " + alternatives(names));
}

NotifyConfig read_consumer(ConfigTable& table) {
  NotifyConfig notify;
  read_keys(table, notify_keys, notify);
  read_keys(table, destination_keys, notify);
  require_one_destination(table);
  return notify;
}

}  // namespace

std::string as_consumer_name(const Node& node) {
  if (node.text.size() > max_name_size)
    reject(node, "is too long", fmt::format("use at most {} bytes", max_name_size));
  return as_line(node);
}

Seconds as_sink_timeout(const Node& node) {
  const Seconds timeout = as_duration(node);
  if (timeout > max_timeout) reject(node, "is too long", "give an hour at most");
  return timeout;
}

std::vector<std::string_view> event_names() {
  std::vector<std::string_view> names;
  for (uint8_t number = 0; Event{number} <= Event::changed; ++number)
    names.push_back(to_string(Event{number}));
  return names;
}

void read_command(ConfigTable& table, std::string_view key, ExecSinkConfig& exec) {
  const Node& node = *table.find(key);
  const std::span<const Node> words = items_of(node);
  if (words.empty() || (!node.is_list() && node.text.find(' ') != std::string::npos)) {
    throw ConfigError(
        node.line, "exec is not a program and its arguments",
        R"(no shell is run, so list the words: ["/usr/local/bin/hook", "{type}", "{address}"])");
  }
  exec.program = as_line(words.front());
  for (const Node& word : words.subspan(1)) exec.arguments.push_back(as_argument(word));
}

// Only what follows the host is hidden in the stored text, so a password is refused.
void read_webhook_url(ConfigTable& table, std::string_view key, WebhookSinkConfig& webhook) {
  const Node* node = table.find(key);
  if (node == nullptr) return;
  const std::optional<http::HttpEndpoint> endpoint = http::HttpEndpoint::parse(node->text);
  if (!endpoint && node->text.find('@') != std::string::npos) {
    throw ConfigError(node->line,
                      "webhook has a user or a password in its URL, where all could read it",
                      "remove that, and name a file with a bearer token in token-file");
  }
  if (!endpoint)
    throw ConfigError(node->line, "webhook is not a URL",
                      "give one such as https://ipam.example/leases");
  webhook.url = node->text;
}

bool may_be_https(const ConfigTable& /*table*/, const WebhookSinkConfig& webhook) {
  const std::optional<http::HttpEndpoint> endpoint = http::HttpEndpoint::parse(webhook.url);
  return !endpoint || endpoint->tls;
}

std::string as_url_file(const Node& node) {
  if (!node.text.starts_with('/')) {
    throw ConfigError(node.line, "webhook-file is not an absolute path",
                      "name the file that holds the URL, such as /etc/leasehold/ipam.url");
  }
  return as_line(node);
}

std::string as_script_path(const Node& node) {
  return as_absolute_path(node, "/usr/local/bin/lease-changed");
}

std::string as_maas_socket(const Node& node) {
  std::string path = as_absolute_path(node, "/var/lib/maas/dhcpd.sock");
  if (path.size() > max_socket_path_size) {
    reject(node, "is too long for a socket",
           fmt::format("use at most {} bytes, through a symbolic link", max_socket_path_size));
  }
  return path;
}

void read_event_filter(ConfigTable& table, std::string_view key, NotifyConfig& notify) {
  table.read_list(key, notify.events, as_event);
  if (const Node* events = table.peek(key); events != nullptr && items_of(*events).empty())
    throw ConfigError(events->line, "events lists no type",
                      "name some, or remove it to get them all");
}

void read_consumers(ConfigTable& file, std::string_view key, Config& config) {
  std::vector<NotifyConfig>& consumers = config.notify;
  std::map<std::string, unsigned> lines;
  file.for_each_table(key, "[[notify]]", [&](ConfigTable& table) {
    const std::string& name = consumers.emplace_back(read_consumer(table)).name;
    if (const auto [first, is_new] = lines.emplace(name, table.line()); !is_new && !name.empty()) {
      table.diagnostics().error(
          table.line(),
          fmt::format("the name {} is already used at {}", in_quotes(name),
                      table.diagnostics().name_of_line(first->second)),
          "give each consumer its own, since its progress is stored under its name");
    }
    if (consumers.size() == max_consumers + 1) {
      table.diagnostics().error(table.line(),
                                fmt::format("there are more than {} consumers", max_consumers),
                                "let one of them pass the events on");
    }
  });
}

}  // namespace leasehold::config
