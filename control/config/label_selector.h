#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataplane/snapshot/host.h"

namespace leasehold::config {

bool is_label_key(std::string_view text);

// Conditions on a host's labels, as Kubernetes writes them: "rack=r7,role!=bmc,gpu,!retired".
class LabelSelector {
 public:
  // At least one condition, so that an unset shell variable selects no fleet.
  static std::optional<LabelSelector> parse(std::string_view text);

  bool selects(const Host& host) const;
  const std::string& text() const { return text_; }

 private:
  struct Requirement {
    std::string key;
    std::string value;  // empty for any
    bool is_negated = false;
  };

  std::string text_;
  std::vector<Requirement> requirements_;
};

}  // namespace leasehold::config
