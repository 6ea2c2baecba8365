#include "control/api/json/decision.h"

#include <nlohmann/json.hpp>

namespace leasehold::api {
namespace {

Json said(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json said(Prefix prefix) {
  if (!prefix.address) return nullptr;
  return prefix.length != 0 ? to_string(prefix) : to_string(prefix.address);
}

}  // namespace

Json decision_json(const server::SharedDecision& decision) {
  if (!decision) return nullptr;
  const auto printable = [&](DecisionText which) {
    return said(to_printable(decision->text(which)));
  };
  return {{"time", to_rfc3339(decision->wall_ms / 1000)},
          {"mac", said(decision->mac ? to_string(decision->mac) : "")},
          {"client-id", said(to_hex(decision->text(DecisionText::identifier)))},
          {"host", said(text_of(decision->text(DecisionText::host)))},
          {"family", decision->family == Family::v4 ? 4 : 6},
          {"request", said(decision->request_name())},
          {"stage", said(decision->stage != Stage::unknown ? to_string(decision->stage) : "")},
          {"interface", printable(DecisionText::interface)},
          {"relay", said(Prefix{decision->relay, 0})},
          {"circuit-id", printable(DecisionText::circuit_id)},
          {"remote-id", printable(DecisionText::remote_id)},
          {"vendor-class", printable(DecisionText::vendor_class)},
          {"subnet", said(decision->subnet)},
          {"answer", said(decision->answer_name())},
          {"address", said(decision->given)},
          {"boot-profile", said(text_of(decision->text(DecisionText::profile)))},
          {"boot-file", printable(DecisionText::boot_file)},
          {"reason", said(decision->reason != Drop::none ? to_string(decision->reason) : "")},
          {"explanation", said(decision->explanation())}};
}

}  // namespace leasehold::api
