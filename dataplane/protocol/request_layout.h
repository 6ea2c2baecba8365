#pragma once

#include "dataplane/leases/client.h"
#include "dataplane/snapshot/snapshot.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"

namespace leasehold {

// All that follows from a frame's shape, under one topology. It holds no client's own values.
struct alignas(64) RequestLayout {
  // What most requests read comes first.
  uint16_t shape = 0;  // its number in a ShapeCache; 0 if it is not remembered
  DatagramLayout datagram;
  Drop fault;    // if the message is malformed; what follows is then not set
  Drop refusal;  // if it is sound, but not of a kind that is served
  BootClient boot;
  bool has_all_classes;      // no class looks at a client's own values
  bool is_recognised;        // that, and only its MAC is left to tell who it is and what it gets
  bool may_select_link;      // by an option, an Interface-Id, or a lease that a split has stranded
  bool may_get_short_lease;  // as firmware, or in a grace
  Memberships classes;       // of those that look at shared fields alone
  ClientLayout client;
  Layout4 v4;  // the one that the family tells
  Layout6 v6;

  // Whether the other frames of its shape have it too.
  bool is_shared() const {
    return fault == Drop::none && (datagram.family == Family::v6 || v4.joined == nullptr);
  }
};

// The layout of one frame, with what it may point to.
struct ParsedLayout : RequestLayout {
  // Fails for what is no UDP to a server's port. `pins` may be null.
  Drop parse(const Snapshot& snapshot, Bytes frame, MatchedBytes* matched);

  Layout4::Joined joined;
};

// The value of a shared field, if the message has it.
std::optional<Bytes> shared_field(const Shape4& message, Field field);
std::optional<Bytes> shared_field(const Shape6& message, Field field);

}  // namespace leasehold
