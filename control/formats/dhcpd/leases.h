#pragma once

#include "control/formats/lease_record.h"

// dhcpd.leases(5): a log of declarations, in a file for each family.

namespace leasehold::formats {

class LeaseReading;

std::string dhcpd_opening(Family family, Bytes server_duid);
std::string dhcpd_record(const LeaseRecord& record, Seconds now);
void read_dhcpd_leases(LeaseReading& reading);

}  // namespace leasehold::formats
