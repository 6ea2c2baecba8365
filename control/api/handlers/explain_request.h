#pragma once

#include "control/api/process.h"
#include "control/http/message.h"
#include "control/server/decisions/decision.h"
#include "dataplane/snapshot/snapshot.h"

namespace leasehold::api {

// The frame that `explain` is asked about.
struct ExplainRequest {
  Buffer frame;
  uint16_t port = 0;
  std::string assumption;       // what had to be guessed of the machine's place, if anything
  server::SharedDecision last;  // the real request that the frame repeats, if any
};

// Throws HttpError.
ExplainRequest explain_request_in(const HttpRequest& request, const Snapshot& snapshot,
                                  const ServerView& server);

}  // namespace leasehold::api
