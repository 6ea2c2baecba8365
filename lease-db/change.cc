#include "lease-db/change.h"

#include <algorithm>

namespace leasehold {
namespace {

constexpr auto event_names = std::to_array<std::string_view>(
    {"granted", "renewed", "draining", "restored", "declined", "released", "expired", "revoked",
     "replaced", "observed", "forgotten", "applied", "changed"});
constexpr auto state_names =
    std::to_array<std::string_view>({"none", "active", "draining", "declined", "ended"});

}  // namespace

std::optional<Change> Change::checked(Bytes bytes) {
  if (bytes.size() < sizeof(ChangeHead)) return std::nullopt;
  const auto head = load<ChangeHead>(bytes.data());
  if (head.size > bytes.size() || head.size > max_change_size) return std::nullopt;
  if (head.event > Event::applied) return std::nullopt;
  if (static_cast<size_t>(head.state) >= state_names.size()) return std::nullopt;
  size_t at = sizeof(ChangeHead);
  while (at + 2 <= head.size) at += 2 + size_t{bytes[at + 1]};
  if (at != head.size) return std::nullopt;
  return Change(bytes.data());
}

Bytes Change::attribute(Attribute wanted) const {
  const Bytes all = bytes();
  for (size_t at = sizeof(ChangeHead); at < all.size(); at += 2 + size_t{all[at + 1]}) {
    if (all[at] == static_cast<uint8_t>(wanted)) return all.subspan(at + 2, all[at + 1]);
  }
  return {};
}

Event Change::type() const {
  const Event stored = head().event;
  return stored == Event::applied && !attribute(Attribute::action).empty() ? Event::changed
                                                                           : stored;
}

std::string_view to_string(Event event) { return event_names.at(static_cast<size_t>(event)); }

std::string_view to_string(State state) { return state_names.at(static_cast<size_t>(state)); }

std::string_view to_string(Stage stage) {
  constexpr auto names =
      std::to_array<std::string_view>({"unknown", "pxe", "http", "ipxe", "system"});
  return names[static_cast<size_t>(stage) < names.size() ? static_cast<size_t>(stage) : 0];
}

std::optional<Event> parse_event(std::string_view name) {
  const auto* found = std::ranges::find(event_names, name);
  if (found == event_names.end()) return std::nullopt;
  return static_cast<Event>(found - event_names.begin());
}

}  // namespace leasehold
