#pragma once

#include "base/address.h"
#include "tools/leasectl/import/dnsmasq/directives.h"

namespace leasehold::importer::masq {

// One dhcp-range.
struct RangeLine {
  SourceLocation place;
  std::vector<std::string> needs;  // tags
  std::string sets;
  Prefix cidr;
  std::optional<Range> pool;
  Address broadcast;  // if it is given
  Seconds lease_time = 0;
  bool is_proxy = false;
};

// Throws Error if it is malformed, and Unsupported if it needs an address that `own` lacks.
RangeLine parse_range(const Directive& directive, std::span<const OwnAddress> own, Notes& notes);

}  // namespace leasehold::importer::masq
