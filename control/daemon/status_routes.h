#pragma once

#include "control/api/router.h"

namespace leasehold {

struct Core;
struct Premises;
namespace events {
class Notifier;
}

// GET /v1/status, and GET /v1/reasons for the meaning of its drops.
void add_status_routes(api::Router& router, Core& core, const Premises& premises,
                       const events::Notifier* notifier);

}  // namespace leasehold
