#pragma once

#include "control/lease_files/record.h"

// dnsmasq's lease file has the IPv4 leases, then the server's DUID, then the IPv6 leases.

namespace leasehold {

class LeaseReading;

// With its newline. Empty for what dnsmasq cannot hold: a quarantine or a delegated prefix.
std::string dnsmasq_line(const LeaseRecord& record);
std::string dnsmasq_duid_line(Bytes server_duid);
void read_dnsmasq(LeaseReading& reading);

}  // namespace leasehold
