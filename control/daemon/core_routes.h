#pragma once

#include "control/api/router.h"

namespace leasehold {

class ConfigDesk;
struct Core;
struct Premises;
namespace events {
class Notifier;
}

// Every route that needs more than the store. A standby has no notifier.
api::Router core_routes(Core& core, ConfigDesk& desk, const Premises& premises,
                        const events::Notifier* notifier);

}  // namespace leasehold
