#pragma once

#include <algorithm>
#include <variant>

#include "lease-db/change.h"

namespace leasehold::config {

// The types that are wanted; none stands for all.
using EventFilter = std::vector<Event>;

inline bool passes(const EventFilter& filter, Event event) {
  return filter.empty() || std::ranges::count(filter, event) != 0;
}

// The name of every Event, in order.
std::vector<std::string_view> event_names();

struct ExecSinkConfig {
  std::string program;
  std::vector<std::string> arguments;  // with their placeholders

  bool operator==(const ExecSinkConfig&) const = default;
};

struct WebhookSinkConfig {
  std::string url;       // or its placeholder: see hidden_urls.h
  std::string url_file;  // in its place
  std::string token_file;
  std::string ca_file;

  bool operator==(const WebhookSinkConfig&) const = default;
};

struct DnsmasqScriptConfig {
  std::string script;

  bool operator==(const DnsmasqScriptConfig&) const = default;
};

struct MaasSinkConfig {
  std::string socket;

  bool operator==(const MaasSinkConfig&) const = default;
};

using SinkConfig =
    std::variant<ExecSinkConfig, WebhookSinkConfig, DnsmasqScriptConfig, MaasSinkConfig>;

// [[notify]]
struct NotifyConfig {
  std::string name;
  SinkConfig sink;
  EventFilter events;
  Seconds timeout = 30;

  bool operator==(const NotifyConfig&) const = default;
};

}  // namespace leasehold::config
