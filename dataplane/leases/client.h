#pragma once

#include "dataplane/leases/slot.h"
#include "dataplane/snapshot/client_class.h"

namespace leasehold {

// What in a request asks for something to boot.
struct BootClient {
  enum class Loader : uint8_t { none, plain, pxe, http, ipxe };  // `plain` just asks for a file

  Loader loader = Loader::none;
  uint16_t architecture = architecture::bios;

  explicit operator bool() const { return loader != Loader::none; }
  bool is_firmware() const { return loader > Loader::plain; }
  Stage stage() const {
    constexpr std::array stages{Stage::system, Stage::system, Stage::pxe, Stage::http, Stage::ipxe};
    return stages[static_cast<size_t>(loader)];
  }
};

// Who sent a request. The views point into its frame.
struct Client {
  Mac mac;
  bool keyed_by_id = false;  // it has no MAC, or its subnet says identify-by = "client-id"
  uint64_t id = 0;           // the digest of `identifier`
  const Host* host = nullptr;

  Bytes identifier;  // option 61 or the DUID
  Bytes hostname;
  Bytes vendor_class;
  Bytes relay;
  Bytes circuit_id;
  Bytes remote_id;

  BootClient boot;
  Memberships classes;

  uint64_t key() const { return keyed_by_id ? id : mac.bits(); }

  // Whether the slot is this machine's, at this boot stage or an earlier one.
  bool is_machine_of(const Slot& slot) const {
    return keyed_by_id ? slot.id == id : slot.mac == mac;
  }

  // Whether it is this very boot stage's. The MAC tells apart machines with one cloned DUID.
  bool is_stage_of(const Slot& slot) const {
    if (slot.id != id) return false;
    return keyed_by_id || slot.mac == mac || slot.has(change_flag::keyed_by_id);
  }
};

}  // namespace leasehold
