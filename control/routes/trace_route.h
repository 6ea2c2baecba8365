#pragma once

#include <memory>

#include "control/api/router.h"

namespace leasehold {

struct Core;

// Null while this node answers no clients. A trace keeps its core alive, and ends when that stops.
using ServingCore = std::function<std::shared_ptr<Core>()>;

void add_trace_route(api::Router& router, ServingCore serving_core);

}  // namespace leasehold
