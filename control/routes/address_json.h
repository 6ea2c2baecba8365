#pragma once

#include "control/api/json.h"
#include "control/core/holdings.h"

namespace leasehold {

api::Json observation_json(const Observation& observation, int64_t skew_s);

// Who holds an address, until when, and why. `length` is that of a prefix which was asked for.
api::Json standing_json(const Holding& holding, uint8_t length, const Snapshot& snapshot,
                        int64_t skew_s);

}  // namespace leasehold
