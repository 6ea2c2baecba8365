#pragma once

#include <string>

#include "base/json.h"
#include "lease-db/store.h"

namespace leasehold::services {

// What a consumer is told: a change from the journal or, if its place there is lost, a gap and then
// each address's state. The last two bear the number after which the journal's events carry on.
struct LeaseEvent {
  enum class Kind : uint8_t { change, gap, state };

  Kind kind = Kind::change;
  std::string stream;
  Seq seq = 0;
  int64_t wall_ms = 0;
  int64_t skew_s = 0;  // the lease clock minus the wall clock
  Buffer encoded;      // the change or the row; empty for a gap

  Change change() const { return Change(encoded.data()); }
  // A client's bytes as printable text; empty if it sent none.
  std::string text(Attribute wanted) const { return to_printable(change().attribute(wanted)); }
};

// Makes the events of one store.
struct EventFactory {
  std::string stream;
  int64_t skew_s = 0;

  LeaseEvent change(Seq seq, Stamp stamp, Change stored) const;
  LeaseEvent gap(Seq seq, int64_t wall_ms) const;
  LeaseEvent state(Seq seq, int64_t wall_ms, Change row) const;
};

// The one JSON form of an event, for the API and for every consumer that passes JSON on.
Json to_json(const LeaseEvent& event);

}  // namespace leasehold::services
