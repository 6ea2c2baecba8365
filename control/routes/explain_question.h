#pragma once

#include "control/api/http.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold {

struct Core;

// The frame that `explain` is asked about.
struct Question {
  Buffer frame;
  uint16_t port = 0;
  std::string assumption;  // what had to be guessed of the machine's place, if anything
};

// Throws HttpError.
Question question_in(const api::Request& request, const Snapshot& snapshot, const Core& core);

}  // namespace leasehold
