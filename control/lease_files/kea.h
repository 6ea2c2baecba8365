#pragma once

#include "control/lease_files/record.h"

// Kea's memfile: a log of rows, in a file for each family.

namespace leasehold {

class LeaseReading;

// Those of Kea 2.2. Later versions add the columns that they lack.
std::string_view kea_header(Family family);
std::string kea_row(const LeaseRecord& record, Seconds now, uint32_t subnet_id);
void read_kea(LeaseReading& reading);

}  // namespace leasehold
