#pragma once

#include <nlohmann/json.hpp>

#include "control/formats/skips.h"
#include "control/http/json.h"
#include "lease-db/verify.h"

namespace leasehold::api {

// Adds to an import's list of what it skipped, which has one item for each reason.
inline void add_skips(Json& list, const formats::Skips& skips) {
  for (const auto& [reason, skipped] : skips) {
    const std::string name(to_string(reason));
    auto item = std::find_if(list.begin(), list.end(),
                             [&](const Json& each) { return each.at("reason") == name; });
    if (item == list.end()) {
      item = list.insert(list.end(), Json{{"reason", name},
                                          {"explanation", explanation(reason)},
                                          {"count", 0U},
                                          {"examples", Json::array()}});
    }
    item->at("count") = item->at("count").get<size_t>() + skipped.count;
    Json& examples = item->at("examples");
    for (const std::string& example : skipped.examples) {
      if (examples.size() < formats::Skipped::max_examples) examples.push_back(example);
    }
  }
}

inline Json summary_json(const StoreSummary& summary) {
  return {
      {"leases", summary.leases},       {"rows", summary.rows},
      {"documents", summary.documents}, {"events", summary.events},
      {"head", summary.head},           {"time", to_rfc3339(summary.last_commit.wall_ms / 1000)}};
}

}  // namespace leasehold::api
