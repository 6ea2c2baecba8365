#include "control/events/lease_news.h"

#include <ctime>
#include <nlohmann/json.hpp>

#include "control/lease_files/record.h"

namespace leasehold::events {
namespace {

using Turn = LeaseNews::Turn;

std::optional<int64_t> unix_time(const std::string& rfc3339) {
  tm parts{};
  if (strptime(rfc3339.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) return std::nullopt;
  return timegm(&parts);
}

std::optional<Turn> turn_of(const Json& event) {
  const std::string state = field_text(event, "state");
  if (state.empty() || state == "none") return std::nullopt;
  const bool is_summary = event.at("type") == "state";
  if (is_summary && (state == "active" || state == "draining")) return Turn::goes_on;
  switch (parse_event(field_text(event, is_summary ? "last-event" : "type")).value()) {
    case Event::granted: return Turn::begins;
    case Event::renewed: return Turn::goes_on;
    case Event::expired: return Turn::expires;
    case Event::declined:
    case Event::released:
    case Event::revoked:
    case Event::replaced: return Turn::is_given_up;
    // A quarantine's lease ended when it was declined, but a gap may have swallowed that.
    case Event::forgotten: return is_summary ? std::optional(Turn::is_given_up) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<LeaseNews> LeaseNews::from(const Json& event) {
  const std::optional<Turn> turn = turn_of(event);
  if (!turn || event.contains("prefix-length")) return std::nullopt;
  return LeaseNews{.turn = *turn,
                   .address = Address::parse(field_text(event, "address")).value(),
                   .mac = field_text(event, "mac"),
                   .time = unix_time(field_text(event, "time")).value(),
                   .ends = unix_time(field_text(event, "ends"))};
}

std::string field_text(const Json& event, std::string_view field) {
  const auto value = event.find(field);
  if (value == event.end() || value->is_null()) return "";
  return value->is_string() ? value->get<std::string>() : api::to_text(*value);
}

std::string field_as_hostname(const Json& event, std::string_view field) {
  return std::string(plain_hostname({.hostname = field_text(event, field)}));
}

}  // namespace leasehold::events
