#pragma once

#include "control/server/leases/selection.h"
#include "control/server/server_view.h"

namespace leasehold::server {

// A client's own release leaves no doubt that the address is out of use.
inline bool is_operators_release(const ChangeHead& head) {
  return head.event == Event::released && (head.flags & change_flag::unverified) != 0;
}

struct ReleaseRequest {
  Selection selection;
  bool dry_run = false;
  bool is_confirmed = false;
};

// A slip of the hand can select a whole rack whose machines are running.
inline bool needs_confirmation(const Selection& selection, const Selected& found) {
  return !std::holds_alternative<LookupKey>(selection) && found.count(State::active) != 0;
}

struct MoveRequest {
  Selection selection;
  bool dry_run = false;
};

struct MoveResult {
  Selected moved;
  size_t moved_before = 0;
  size_t active = 0;  // these have a place, and stay
};

}  // namespace leasehold::server
