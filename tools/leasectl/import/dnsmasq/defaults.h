#pragma once

#include "tools/leasectl/import/dnsmasq/ranges.h"
#include "tools/leasectl/import/source_model.h"

namespace leasehold::importer::masq {

// What dnsmasq sends without a dhcp-option.
class Defaults {
 public:
  Defaults(Directives& directives, std::span<const OwnAddress> own, Notes& notes);

  void listen_on(Address address) { listened_.push_back(address); }
  // None if this machine has none there.
  Address own_address_in(Prefix cidr) const;

  Rules of(const SourceSubnet& subnet, const RangeLine& range);
  // `defaults` must be the first of the subnet's layers.
  void add_own_address(const SourceSubnet& subnet, Rules& defaults);

 private:
  void add_domain(const Directive& directive, const SourceSubnet& subnet, Rules& rules);
  void note_own_address(SourceLocation place, bool is_dns, Address own);

  std::span<const OwnAddress> own_;
  Notes& notes_;
  std::vector<const Directive*> domains_;
  std::vector<Address> listened_;
  bool serves_dns_ = true;
  Evaluator evaluator_;
};

}  // namespace leasehold::importer::masq
