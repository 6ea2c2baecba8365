#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/address.h"
#include "control/formats/registry.h"
#include "control/formats/source_files.h"

// From the configuration of ISC dhcpd, dnsmasq or Kea to Leasehold's.

namespace leasehold::importer {

struct OwnAddress {
  std::string interface;
  Prefix prefix;
};

struct Job {
  formats::FileFormat format = formats::FileFormat::dhcpd;  // any but csv
  std::vector<std::string> paths;
  std::vector<std::string> interfaces;    // in place of those that the files name
  std::vector<OwnAddress> own_addresses;  // dnsmasq takes netmasks and defaults from them
  formats::FileSystem files;
};

struct ImportedConfig {
  std::string config;
  std::vector<std::string> notes;  // `config` has them too, as comments
};

// Throws Error if a file cannot be read or parsed.
ImportedConfig import_config(const Job& job);

}  // namespace leasehold::importer
