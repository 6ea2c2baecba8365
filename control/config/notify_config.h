#pragma once

#include <algorithm>

#include "lease-db/change.h"

namespace leasehold {

// The types that are wanted; none stands for all.
using EventFilter = std::vector<Event>;

inline bool passes(const EventFilter& filter, Event event) {
  return filter.empty() || std::ranges::count(filter, event) != 0;
}

// The name of every Event, in order.
std::vector<std::string_view> event_names();

enum class SinkKind : uint8_t { exec, webhook, dnsmasq_script, maas_socket };

// [[notify]]
struct NotifyConfig {
  std::string name;
  SinkKind kind = SinkKind::exec;
  std::string target;                  // the program, the URL or the socket
  std::vector<std::string> arguments;  // the program's, with their placeholders
  std::string ca_file;
  std::string token_file;
  EventFilter events;
  Seconds timeout = 30;

  bool operator==(const NotifyConfig&) const = default;
};

}  // namespace leasehold
