#include "control/events/event_json.h"

#include <nlohmann/json.hpp>

#include "control/api/lease_json.h"
#include "control/core/release.h"
#include "dataplane/leases/client.h"

namespace leasehold::events {
namespace {

Json envelope(const std::string& stream, Seq seq, int64_t wall_ms, std::string_view type) {
  return {{"stream", stream}, {"seq", seq},         {"time", api::to_rfc3339(wall_ms / 1000)},
          {"type", type},     {"address", nullptr}, {"mac", nullptr}};
}

void add_lease(Json& event, Change change, int64_t skew_s) {
  const auto text = [&](Attribute wanted) {
    return api::text_or_null(to_printable(change.attribute(wanted)));
  };
  event.update(api::lease_json(change, skew_s));
  const Address relay = relay_address(change.attribute(Attribute::relay));
  event["relay"] = relay ? Json(to_string(relay)) : Json();
  event["circuit-id"] = text(Attribute::circuit_id);
  event["remote-id"] = text(Attribute::remote_id);
  event["vendor-class"] = text(Attribute::vendor_class);
  event["draining"] = (change.head().flags & change_flag::was_draining) != 0;
  if (change.head().state == State::none)
    event["conflict"] = (change.head().flags & change_flag::conflict) != 0;
}

}  // namespace

Json EventWriter::event(Seq seq, Stamp stamp, Change change) const {
  const ChangeHead head = change.head();
  Json json = envelope(stream, seq, stamp.wall_ms, to_string(head.event));
  if (head.event == Event::applied) {
    json["config-version"] = head.config_version;
  } else {
    add_lease(json, change, skew_s);
  }
  if (head.event == Event::granted || head.event == Event::renewed)
    json["stage"] = head.stage != Stage::unknown ? Json(to_string(head.stage)) : Json();
  if (head.event == Event::released)
    json["by"] = is_operators_release(head) ? "operator" : "client";
  return json;
}

Json EventWriter::gap(Seq seq, int64_t wall_ms) const {
  return envelope(stream, seq, wall_ms, "gap");
}

Json EventWriter::state(Seq seq, int64_t wall_ms, Change row) const {
  Json json = envelope(stream, seq, wall_ms, "state");
  add_lease(json, row, skew_s);
  json["last-event"] = to_string(row.head().event);
  return json;
}

}  // namespace leasehold::events
