#pragma once

#include "base/address.h"
#include "dataplane/snapshot/option_set.h"

namespace leasehold::formats::dnsmasq {

// The value of a dhcp-option, or one line of an options file.
struct OptionLine {
  std::vector<std::string> needs;  // tag:NAME
  std::vector<std::string> lacks;  // tag:!NAME
  Family family = Family::v4;
  Option option;  // withheld if it has no value; the code 255 stands for siaddr
};

// Throws a ConfigError, also for what dnsmasq can do and Leasehold cannot.
OptionLine parse_option_line(std::string_view line, unsigned number);

}  // namespace leasehold::formats::dnsmasq
