#pragma once

#include "control/api/router.h"

namespace leasehold {
struct Core;
}

namespace leasehold::events {

// GET /v1/events?after=&limit=&stream=&type=&follow=
//
// Answers {"stream", "events": [...], "last", "next"}. `last` is the `after` to carry on from, and
// so is `next`, which is null at the journal's head. With follow=true it sends one event a line.
void add_events_route(api::Router& router, Core& core);

}  // namespace leasehold::events
