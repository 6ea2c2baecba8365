#include <fmt/core.h>

#include <map>

#include "control/api/endpoint.h"
#include "control/api/http.h"
#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr size_t max_consumers = 64;
constexpr size_t max_name_size = 64;
constexpr Seconds max_timeout = 3600;
constexpr size_t max_socket_path_size = 107;

std::string as_consumer_name(const Node& node) {
  if (node.text.size() > max_name_size)
    reject(node, "is too long", fmt::format("use at most {} bytes", max_name_size));
  return as_line(node);
}

Event as_event(const Node& node) { return static_cast<Event>(as_index(node, event_names())); }

Seconds as_timeout(const Node& node) {
  const Seconds timeout = as_duration(node);
  if (timeout > max_timeout) reject(node, "is too long", "give an hour at most");
  return timeout;
}

// Errors quote no argument and no URL, since either may hold a secret.
std::string as_argument(const Node& node) {
  if (node.is_list() || node.is_table() || node.text.find('\0') != std::string::npos)
    throw Mistake(node.line, "an item of exec cannot be an argument",
                  "give text with no zero byte");
  return node.text;
}

void read_exec(const Node& node, Table& /*table*/, NotifyConfig& notify) {
  const std::span<const Node> words = items_of(node);
  if (words.empty() || (!node.is_list() && node.text.find(' ') != std::string::npos)) {
    throw Mistake(
        node.line, "exec is not a program and its arguments",
        R"(no shell is run, so list the words: ["/usr/local/bin/hook", "{type}", "{address}"])");
  }
  notify.target = as_line(words.front());
  for (const Node& word : words.subspan(1)) notify.arguments.push_back(as_argument(word));
}

void read_credentials(Table& table, NotifyConfig& notify) {
  table.read("token-file", notify.token_file, as_line);
  table.read("ca-file", notify.ca_file, as_line);
}

bool seems_to_hold_secret(const api::Endpoint& endpoint) {
  constexpr std::string_view signs[] = {"token=", "key=", "secret=", "password=", "sig=", "auth="};
  const std::string path = api::lower_case(endpoint.path);
  return std::ranges::any_of(signs, [&](auto sign) { return path.find(sign) != path.npos; });
}

// The text is stored and shown, so a password is refused.
void read_webhook(const Node& node, Table& table, NotifyConfig& notify) {
  read_credentials(table, notify);
  const std::optional<api::Endpoint> endpoint = api::Endpoint::parse(node.text);
  if (!endpoint && node.text.find('@') != std::string::npos) {
    throw Mistake(node.line, "webhook has a user or a password in its URL, where all could read it",
                  "remove that, and name a file with a bearer token in token-file");
  }
  if (!endpoint)
    throw Mistake(node.line, "webhook is not a URL",
                  "give one such as https://ipam.example/leases");
  if (seems_to_hold_secret(*endpoint)) {
    table.diagnostics().warning(
        node.line, "webhook seems to have a secret in its URL, and this file is stored",
        "put the URL in a file of its own, and name that with webhook-file");
  }
  if (!endpoint->tls)
    table.forbid("ca-file", "is only for https", "use an https URL, or remove it");
  notify.target = node.text;
}

void read_webhook_file(const Node& node, Table& table, NotifyConfig& notify) {
  read_credentials(table, notify);
  if (!node.text.starts_with('/')) {
    throw Mistake(node.line, "webhook-file is not an absolute path",
                  "name the file that holds the URL, such as /etc/leasehold/ipam.url");
  }
  notify.target = as_line(node);
}

void read_dnsmasq_script(const Node& node, Table& /*table*/, NotifyConfig& notify) {
  notify.target = as_line(node);
  if (!notify.target.starts_with('/'))
    reject(node, "is not an absolute path", "give one such as /usr/local/bin/lease-changed");
}

void read_maas_socket(const Node& node, Table& /*table*/, NotifyConfig& notify) {
  notify.target = as_line(node);
  if (!notify.target.starts_with('/'))
    reject(node, "is not an absolute path", "give one such as /var/lib/maas/dhcpd.sock");
  if (notify.target.size() > max_socket_path_size) {
    reject(node, "is too long for a socket",
           fmt::format("use at most {} bytes, through a symbolic link", max_socket_path_size));
  }
}

// The key that chooses a kind of sink, and the reader of its value and of that kind's other keys.
struct SinkKey {
  std::string_view key;
  SinkKind kind;
  void (*read)(const Node&, Table&, NotifyConfig&);
};

constexpr SinkKey sink_keys[] = {
    {"exec", SinkKind::exec, read_exec},
    {"webhook", SinkKind::webhook, read_webhook},
    {"webhook-file", SinkKind::webhook, read_webhook_file},
    {"dnsmasq-script", SinkKind::dnsmasq_script, read_dnsmasq_script},
    {"maas-socket", SinkKind::maas_socket, read_maas_socket},
};

void read_sink(Table& table, NotifyConfig& notify) {
  std::vector<std::string_view> keys;
  size_t given = 0;
  for (const SinkKey& sink : sink_keys) {
    keys.push_back(sink.key);
    const Node* value = table.find(sink.key);
    if (value == nullptr) continue;
    ++given;
    notify.kind = sink.kind;
    table.diagnostics().attempt([&] { sink.read(*value, table, notify); });
  }
  if (given == 1) return;
  table.diagnostics().error(
      table.line(),
      given == 0 ? "[[notify]] has nowhere to send events" : "[[notify]] has several destinations",
      "give it one of " + alternatives(keys));
}

NotifyConfig read_consumer(Table& table) {
  NotifyConfig notify;
  table.require("name", notify.name, as_consumer_name);
  read_sink(table, notify);
  table.read("timeout", notify.timeout, as_timeout);
  table.read_list("events", notify.events, as_event);
  if (const Node* events = table.find("events"); events != nullptr && items_of(*events).empty()) {
    table.diagnostics().error(events->line, "events lists no type",
                              "name some, or remove it to get them all");
  }
  return notify;
}

}  // namespace

std::vector<std::string_view> event_names() {
  std::vector<std::string_view> names;
  for (uint8_t number = 0; Event{number} <= Event::applied; ++number)
    names.push_back(to_string(Event{number}));
  return names;
}

std::vector<NotifyConfig> read_notify(Table& file) {
  std::vector<NotifyConfig> consumers;
  std::map<std::string, unsigned> lines;
  file.for_each_table("notify", "[[notify]]", [&](Table& table) {
    const std::string& name = consumers.emplace_back(read_consumer(table)).name;
    if (const auto [first, is_new] = lines.emplace(name, table.line()); !is_new && !name.empty()) {
      table.diagnostics().error(
          table.line(),
          fmt::format("the name {} is already used at line {}", shown(name), first->second),
          "give each consumer its own, since the name keys its cursor");
    }
    if (consumers.size() == max_consumers + 1) {
      table.diagnostics().error(table.line(),
                                fmt::format("there are more than {} consumers", max_consumers),
                                "let one of them pass the events on");
    }
  });
  return consumers;
}

}  // namespace leasehold
