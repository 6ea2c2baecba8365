#pragma once

#include "control/formats/lease_record.h"

// Leasehold's own CSV, which is also how leases travel to the API.

namespace leasehold::formats {

class LeaseReading;

inline constexpr std::string_view csv_header =
    "address,mac,state,ends,client-id,duid,iaid,hostname,circuit-id,remote-id,vendor-class\n";

std::string csv_row(const LeaseRecord& record);
void read_csv_leases(LeaseReading& reading);

}  // namespace leasehold::formats
