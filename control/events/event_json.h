#pragma once

#include "control/api/json.h"
#include "lease-db/store.h"

namespace leasehold::events {

using api::Json;

// The one form of an event, for the API and for every consumer.
struct EventWriter {
  std::string stream;
  int64_t skew_s = 0;  // the lease clock minus the wall clock

  Json event(Seq seq, Stamp stamp, Change change) const;
  // These two are not in the journal. They bear the number after which the events carry on.
  Json gap(Seq seq, int64_t wall_ms) const;
  Json state(Seq seq, int64_t wall_ms, Change row) const;
};

}  // namespace leasehold::events
