#pragma once

#include "tools/import/dhcpd/options.h"

// The part of dhcp-eval(5) that a class can stand for.

namespace leasehold::importer::dhcpd {

// Both throw Unsupported.
Condition parse_condition(std::span<const Token> words, const Options& options, Place place,
                          Notes& notes);
// What a class with subclasses matches on.
Operand parse_operand(std::span<const Token> words, const Options& options);

}  // namespace leasehold::importer::dhcpd
