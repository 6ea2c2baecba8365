#pragma once

#include "dataplane/leases/bucket.h"
#include "dataplane/leases/client_attributes.h"
#include "dataplane/snapshot/client_class.h"
#include "dataplane/wire/dns_name.h"

namespace leasehold {

// What in a request asks for something to boot.
struct BootClient {
  enum class Loader : uint8_t { none, plain, pxe, http, ipxe };  // `plain` just asks for a file

  Loader loader = Loader::none;
  uint8_t lacks = 0;  // the schemes that its iPXE was built without
  uint16_t architecture = architecture::bios;

  bool operator==(const BootClient&) const = default;
  explicit operator bool() const { return loader != Loader::none; }
  bool is_firmware() const { return loader > Loader::plain; }
  bool can_fetch(std::string_view url) const { return (lacks & scheme_of(url)) == 0; }
};

// Where a message tells of its sender, whichever its family.
struct ClientLayout {
  Extent vendor_class;
  Extent circuit_id;
  Extent remote_id;
  Extent hostname;
  Extent fqdn;
  bool fqdn_has_labels;
  bool has_mac;     // in DHCPv4's chaddr, unless that is all zeros
  bool names_port;  // by a circuit-id or a remote-id
  Stage stage;
  Extent identifier;
  ClientAttributes attributes;  // the identifier, the vendor class and the switch port
};

inline constexpr Memberships no_classes{};

// Of Client::relay, or of a row's. None if that is empty.
inline Address relay_address(Bytes wire) {
  if (wire.size() == 4) return Address::v4(load_be32(wire.data()));
  return wire.size() == 16 ? Address::v6(wire.data()) : Address();
}

// Who sent a request. The views point into its frame.
struct Client {
  Mac mac;
  bool keyed_by_id = false;  // it has no MAC, or its subnet says identify-by = "client-id"
  uint64_t mac_bits = 0;
  uint64_t id = 0;  // the digest of `identifier`
  const Host* host = nullptr;
  HashedKey index_key;  // of key()

  Bytes identifier;  // option 61 or the DUID
  Bytes relay;
  const uint8_t* message = nullptr;
  const ClientLayout* layout = nullptr;

  BootClient boot;
  const Memberships* classes = &no_classes;

  void set_identity(uint64_t its_mac_bits, bool is_keyed_by_id) {
    static_assert(offsetof(Client, mac) == 0 && offsetof(Client, keyed_by_id) == sizeof mac);
    store(reinterpret_cast<uint8_t*>(this), its_mac_bits | uint64_t{is_keyed_by_id} << 48);
    mac_bits = its_mac_bits;
  }

  Stage stage() const { return layout->stage; }
  Bytes circuit_id() const { return layout->circuit_id.in(message); }
  Bytes remote_id() const { return layout->remote_id.in(message); }
  PortDigests port() const { return PortDigests::of(circuit_id(), remote_id()); }
  // RFC 4702 §4: the FQDN takes precedence.
  Bytes hostname(NameBuffer& room) const {
    if (const Bytes fqdn = layout->fqdn.in(message); !fqdn.empty()) {
      const Bytes name =
          layout->fqdn_has_labels ? dotted_name(fqdn, room) : without_trailing_nuls(fqdn);
      if (!name.empty()) return name;
    }
    return without_trailing_nuls(layout->hostname.in(message));
  }

  Identity identity() const { return {mac, id}; }
  uint64_t key() const { return keyed_by_id ? id : mac_bits; }

  // Whether the slot is this machine's, at this boot stage or an earlier one.
  bool is_machine_of(const Slot& slot) const {
    return keyed_by_id ? slot.id == id : slot.mac_bits() == mac_bits;
  }

  // Whether the slot names it just as it would be named now.
  bool is_holder_of(const Slot& slot) const {
    return slot.id == id && slot.mac_bits() == mac_bits &&
           slot.has(change_flag::keyed_by_id) == keyed_by_id;
  }
  // Whether that is so for an active lease that is in no doubt, under this IA alone.
  bool holds(const Slot& slot, Family family, uint32_t iaid) const {
    constexpr uint8_t looked_at = change_flag::keyed_by_id | change_flag::unverified;
    return slot.use == Use::active && slot.id == id && slot.mac_bits() == mac_bits &&
           (slot.flags & looked_at) == (keyed_by_id ? change_flag::keyed_by_id : 0) &&
           (family == Family::v4 || slot.iaids.is_just(iaid));
  }

  // Whether it is this very boot stage's. The MAC tells apart machines with one cloned DUID.
  bool is_stage_of(const Slot& slot) const {
    if (slot.id != id) return false;
    return keyed_by_id || slot.mac_bits() == mac_bits || slot.has(change_flag::keyed_by_id);
  }
};

}  // namespace leasehold
