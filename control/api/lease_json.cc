#include "control/api/lease_json.h"

#include <nlohmann/json.hpp>

namespace leasehold::api {
namespace {

Json latest_iaid(Bytes iaids) {
  return iaids.size() < 4 ? Json() : Json(load_be32(iaids.last(4).data()));
}

}  // namespace

Json text_or_null(std::string text) { return text.empty() ? Json() : Json(std::move(text)); }

Json lease_json(Change change, int64_t skew_s) {
  const ChangeHead head = change.head();
  Json lease;
  lease["address"] = to_string(head.address);
  if (head.prefix_length != 0) lease["prefix-length"] = head.prefix_length;
  lease["mac"] = head.mac ? Json(to_string(head.mac)) : Json();
  lease["state"] = to_string(head.state);
  lease["ends"] = lease_time_json(head.ends, skew_s);
  lease["host"] = text_or_null(std::string(text_of(change.attribute(Attribute::host))));
  lease["hostname"] = text_or_null(to_printable(change.attribute(Attribute::hostname)));
  lease["client-id"] = text_or_null(to_hex(change.attribute(Attribute::client_id)));
  lease["duid"] = text_or_null(to_hex(change.attribute(Attribute::duid)));
  lease["iaid"] = latest_iaid(change.attribute(Attribute::iaids));
  lease["config-version"] = head.config_version;
  return lease;
}

}  // namespace leasehold::api
