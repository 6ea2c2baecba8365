#pragma once

#include "tools/leasectl/import/dnsmasq/tags.h"

namespace leasehold::importer::masq {

// The rules of dhcp-option, dhcp-boot and pxe-service for one family. `own` is what 0.0.0.0 or ::
// stands for, if that is the same in every subnet.
Rules read_options(Family family, Directives& directives, const Tags& tags, Address own,
                   Notes& notes);

}  // namespace leasehold::importer::masq
