#pragma once

#include "control/formats/dhcpd/statements.h"
#include "tools/leasectl/import/source_model.h"
#include "tools/leasectl/import/tokens.h"

// The statements that give addresses and identities. Each throws Error if it is malformed.

namespace leasehold::importer::dhcpd {

Prefix cidr_of(const Statement& subnet);
// Of a range, range6 or prefix6.
SourcePool extent_of(const Statement& statement);
// Returns whether the statement was one of those that tell a host's machine or address.
bool read_identity(const Statement& statement, SourceHost& host);

}  // namespace leasehold::importer::dhcpd
