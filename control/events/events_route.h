#pragma once

#include "control/api/router.h"
#include "dataplane/engine/clock.h"
#include "lease-db/store.h"

namespace leasehold::events {

// Returns when there may be an event after this one, and within a fraction of a second.
using AwaitEvent = std::function<void(Seq)>;

// GET /v1/events?after=&limit=&stream=&type=&follow=
//
// Answers {"stream", "events": [...], "last", "next"}. `last` is the `after` to carry on from, and
// so is `next`, which is null at the journal's head. With follow=true it sends one event a line.
void add_events_route(api::Router& router, const Store& store, const Clock& clock,
                      AwaitEvent await);

}  // namespace leasehold::events
