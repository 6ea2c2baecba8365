#pragma once

#include "control/formats/lease_record.h"

// dnsmasq's lease file has the IPv4 leases, then the server's DUID, then the IPv6 leases.

namespace leasehold::formats {

class LeaseReading;

// With its newline. Empty for what dnsmasq cannot hold: a quarantine or a delegated prefix.
std::string dnsmasq_line(const LeaseRecord& record);
std::string dnsmasq_duid_line(Bytes server_duid);
void read_dnsmasq_leases(LeaseReading& reading);

// Before [dnsmasq] lease-file overwrites another server's leases, they are copied beside it. The
// copies are numbered from 1.
std::string copy_aside_name(const std::string& path, unsigned number);
unsigned copies_aside(const std::string& path);

}  // namespace leasehold::formats
