#pragma once

#include "tools/leasectl/import/dhcpd/options.h"

// The part of dhcp-eval(5) that a class can stand for.

namespace leasehold::importer::dhcpd {

// Both throw Unsupported.
MatchCondition parse_condition(std::span<const Token> words, const DhcpdOptions& options,
                               SourceLocation place, Notes& notes);
// What a class with subclasses matches on.
Operand parse_operand(std::span<const Token> words, const DhcpdOptions& options);

}  // namespace leasehold::importer::dhcpd
