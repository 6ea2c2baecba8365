#pragma once

#include <string>
#include <vector>

#include "lease-db/seconds.h"

namespace leasehold {

// [cluster]. It is each node's own.
struct ClusterConfig {
  std::string name;
  std::string node;
  std::vector<std::string> etcd;  // URLs
  std::string ca_file;
  std::string certificate_file;  // with the key, or neither
  std::string key_file;
  std::string user;  // with the password, or neither
  std::string password_file;
  Seconds takeover_time = 3;
  uint64_t log_bytes = uint64_t{128} << 20;  // log-size

  bool operator==(const ClusterConfig&) const = default;
};

}  // namespace leasehold
