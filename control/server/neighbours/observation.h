#pragma once

#include <string_view>

#include "base/address.h"
#include "dataplane/engine/clock.h"

namespace leasehold::server {

// An address in use that no lease explains. Times are of the lease clock.
struct Observation {
  enum class Source : uint8_t { traffic, inform, decline, probe, relay };

  Address address;
  Mac mac;  // none behind a relay, and after a DECLINE until a probe is answered
  Seconds first_seen = 0;
  Seconds last_seen = 0;
  Source source = Source::traffic;  // of the last observation
  Mac conflict_with;                // the machine that the address is leased to, if any
};

struct ProbeResult {
  enum class Kind : uint8_t { silent, answered, unsent };

  Kind kind;
  Mac mac;  // that answered; none behind a relay
};

std::string_view name_of(Observation::Source source);

}  // namespace leasehold::server
