#pragma once

#include <nlohmann/json.hpp>

#include "control/api/json.h"
#include "control/lease_files/skips.h"

namespace leasehold::api {

// Adds to an import's list of what it skipped, which has one item for each reason.
inline void add_skips(Json& list, const Skips& skips) {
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
      if (examples.size() < Skipped::max_examples) examples.push_back(example);
    }
  }
}

}  // namespace leasehold::api
