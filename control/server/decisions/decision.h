#pragma once

#include <memory>
#include <string>

#include "dataplane/engine/decision_record.h"

namespace leasehold::server {

// One request, and what came of it.
struct Decision : DecisionHead {
  Bytes text(DecisionText which) const;
  void set_text(DecisionText which, Bytes value);

  // "discover". Empty if there is none.
  std::string_view request_name() const;
  std::string_view answer_name() const;
  // Whether the answer starts or extends a lease, rather than just offers one.
  bool grants() const;
  // In whole sentences: what went wrong, or why there is no boot file. Empty if all is as usual.
  std::string explanation() const;

  std::string texts;
  uint64_t number = 0;         // in the order that control heard of them
  bool is_from_event = false;  // and so without its request and its boot file
};

using SharedDecision = std::shared_ptr<const Decision>;

}  // namespace leasehold::server
