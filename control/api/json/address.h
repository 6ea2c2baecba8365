#pragma once

#include "control/http/json.h"
#include "control/server/leases/address_records.h"

namespace leasehold::api {

Json observation_json(const server::Observation& observation, int64_t skew_s);

// Who holds an address, until when, and why. `length` is that of a prefix which was asked for.
Json address_json(const server::AddressRecord& record, uint8_t length, const Snapshot& snapshot,
                  int64_t skew_s);

}  // namespace leasehold::api
