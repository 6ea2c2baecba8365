#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lease-db/address.h"

// From the configuration of ISC dhcpd, dnsmasq or Kea to Leasehold's.

namespace leasehold::importer {

enum class Peer : uint8_t { dhcpd, dnsmasq, kea };

// How the files are reached, and those that they include. Both throw Error.
struct FileSystem {
  std::function<std::string(const std::string& path)> read;
  std::function<std::vector<std::string>(const std::string& directory)> list;  // its files' names
};

struct OwnAddress {
  std::string interface;
  Prefix prefix;
};

struct Job {
  Peer peer = Peer::dhcpd;
  std::vector<std::string> paths;
  std::vector<std::string> interfaces;    // in place of those that the files name
  std::vector<OwnAddress> own_addresses;  // dnsmasq takes netmasks and defaults from them
  FileSystem files;
};

struct Imported {
  std::string config;
  std::vector<std::string> notes;  // `config` has them too, as comments
};

// Throws Error if a file cannot be read or parsed.
Imported import_config(const Job& job);

}  // namespace leasehold::importer
