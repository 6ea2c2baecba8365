#include "control/services/events/lease_event.h"

#include <nlohmann/json.hpp>

#include "control/server/leases/release.h"
#include "control/services/events/lease_json.h"
#include "dataplane/leases/client.h"

namespace leasehold::services {

namespace {

Json event_envelope(const LeaseEvent& event, std::string_view type) {
  return {
      {"stream", event.stream}, {"seq", event.seq},   {"time", to_rfc3339(event.wall_ms / 1000)},
      {"type", type},           {"address", nullptr}, {"mac", nullptr}};
}

void add_lease_fields(Json& json, const LeaseEvent& event) {
  const Change change = event.change();
  json.update(lease_json(change, event.skew_s));
  const Address relay = relay_address(change.attribute(Attribute::relay));
  json["relay"] = relay ? Json(to_string(relay)) : Json();
  json["circuit-id"] = text_or_null(event.text(Attribute::circuit_id));
  json["remote-id"] = text_or_null(event.text(Attribute::remote_id));
  json["vendor-class"] = text_or_null(event.text(Attribute::vendor_class));
  json["draining"] = (change.head().flags & change_flag::was_draining) != 0;
  if (change.head().state == State::none)
    json["conflict"] = (change.head().flags & change_flag::conflict) != 0;
}

void add_change_fields(Json& json, Change change) {
  const auto text = [&](Attribute wanted) {
    return std::string(text_of(change.attribute(wanted)));
  };
  const std::string host = text(Attribute::host);
  json["host"] = text_or_null(host);
  json["action"] = text(Attribute::action);
  json["object"] = host.empty() ? text(Attribute::object) : "host " + host;
  json["detail"] = text_or_null(text(Attribute::detail));
}

Json change_json(const LeaseEvent& event) {
  const Change change = event.change();
  const ChangeHead head = change.head();
  Json json = event_envelope(event, to_string(change.type()));
  if (head.event == Event::applied) {
    json["config-version"] = head.config_version;
    json["author"] = text_or_null(std::string(text_of(change.attribute(Attribute::author))));
    if (change.type() == Event::changed) add_change_fields(json, change);
  } else {
    add_lease_fields(json, event);
  }
  if (head.event == Event::granted || head.event == Event::renewed)
    json["stage"] = head.stage != Stage::unknown ? Json(to_string(head.stage)) : Json();
  if (head.event == Event::released)
    json["by"] = server::is_operators_release(head) ? "operator" : "client";
  return json;
}

Json state_json(const LeaseEvent& event) {
  Json json = event_envelope(event, "state");
  add_lease_fields(json, event);
  json["last-event"] = to_string(event.change().head().event);
  return json;
}

}  // namespace

LeaseEvent EventFactory::change(Seq seq, Stamp stamp, Change stored) const {
  return {LeaseEvent::Kind::change,
          stream,
          seq,
          stamp.wall_ms,
          skew_s,
          {stored.bytes().begin(), stored.bytes().end()}};
}

LeaseEvent EventFactory::gap(Seq seq, int64_t wall_ms) const {
  return {LeaseEvent::Kind::gap, stream, seq, wall_ms, skew_s};
}

LeaseEvent EventFactory::state(Seq seq, int64_t wall_ms, Change row) const {
  return {LeaseEvent::Kind::state,
          stream,
          seq,
          wall_ms,
          skew_s,
          {row.bytes().begin(), row.bytes().end()}};
}

Json to_json(const LeaseEvent& event) {
  if (event.kind == LeaseEvent::Kind::gap) return event_envelope(event, "gap");
  return event.kind == LeaseEvent::Kind::change ? change_json(event) : state_json(event);
}

}  // namespace leasehold::services
