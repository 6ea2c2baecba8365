#pragma once

#include <cstdint>

namespace leasehold {

class Runtime;
class Store;
class Warnings;
struct Core;
namespace cluster {
class Member;
}
namespace events {
class Notifier;
}

// The parts of a server that monitoring looks at, for the length of one request. A standby has no
// core here: to load one for each scrape would cost it as much as a takeover.
struct Vitals {
  const Runtime& runtime;
  const Store& store;
  const Warnings& warnings;
  int64_t started_unix_s;
  bool has_usable_port;
  const cluster::Member* member;     // null for a server that is alone
  Core* core;                        // null on a standby
  const events::Notifier* notifier;  // the same
};

}  // namespace leasehold
