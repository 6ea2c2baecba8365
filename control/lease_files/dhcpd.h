#pragma once

#include "control/lease_files/record.h"

// dhcpd.leases(5): a log of declarations, in a file for each family.

namespace leasehold {

class LeaseReading;

std::string dhcpd_opening(Family family, Bytes server_duid);
std::string dhcpd_record(const LeaseRecord& record, Seconds now);
void read_dhcpd(LeaseReading& reading);

}  // namespace leasehold
