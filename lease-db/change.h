#pragma once

#include <bit>
#include <type_traits>

#include "base/address.h"
#include "base/seconds.h"

// A change is the one record of the system: a worker writes it, the journal numbers it, consumers
// read it as an event, and the last one for an address is that address's row. Its bytes are stored
// as they are, so every number in this file is part of the store's format.

namespace leasehold {

static_assert(std::endian::native == std::endian::little);

// An event's number, from 1.
using Seq = uint64_t;

enum class Event : uint8_t {
  granted,
  renewed,
  draining,
  restored,
  declined,
  released,
  expired,
  revoked,
  replaced,
  observed,
  forgotten,
  applied,
  changed,  // stored as `applied` with an action, which a node of any release can take
};

// The address's state after the change. `none` marks an event that leaves every row alone.
enum class State : uint8_t { none, active, draining, declined, ended };

// What ran on the machine when it asked for the lease.
enum class Stage : uint8_t { unknown, pxe, http, ipxe, system };

enum class Attribute : uint8_t {
  client_id,     // DHCPv4 option 61
  duid,          //
  iaids,         // four bytes each in network order, the latest last
  hostname,      // what the client calls itself
  host,          // the name of the configured host
  relay,         // giaddr (4 bytes) or link-address (16)
  circuit_id,    // or DHCPv6's Interface-Id
  remote_id,     //
  vendor_class,  //
  told_end,      // of a `shortened` lease, in network order
  count_,        // of those that a row may have
  // Of an operator's change. One to a host has `host` in the place of `object`.
  author = 32,
  action,
  object,
  detail,
};

namespace change_flag {
// These stay with the address.
inline constexpr uint16_t keyed_by_id = 1 << 0;  // by client-id or DUID, not by MAC
inline constexpr uint16_t evicted = 1 << 1;      // draining, and its next renewal is refused
inline constexpr uint16_t secondary = 1 << 2;    // a further IA of the same message
inline constexpr uint16_t unverified = 1 << 3;   // its last user may still be there: probe it first

inline constexpr uint16_t shortened = 1 << 4;  // its client was last told an earlier end
// These describe one change.
inline constexpr uint16_t partial = 1 << 8;  // the store adds the previous row's other attributes
inline constexpr uint16_t was_draining = 1 << 9;
inline constexpr uint16_t conflict = 1 << 10;  // observed, and leased to another machine
}  // namespace change_flag

struct ChangeHead {
  Address address;
  Seconds ends = 0;  // of the lease or quarantine; for an ended lease, when it ended
  uint32_t config_version = 0;
  Mac mac;
  uint16_t size = 0;  // with the attributes
  uint16_t flags = 0;
  Event event = Event::granted;
  State state = State::none;
  uint8_t prefix_length = 0;     // of a delegated prefix; 0 for an address
  Stage stage = Stage::unknown;  // known for `granted` and `renewed`
  std::array<uint8_t, 2> reserved{};

  bool is_lease() const { return state == State::active || state == State::draining; }
};
static_assert(sizeof(ChangeHead) == 40 && std::has_unique_object_representations_v<ChangeHead>);

inline constexpr size_t max_attribute_size = 255;
inline constexpr size_t max_change_size =
    sizeof(ChangeHead) + static_cast<size_t>(Attribute::count_) * (2 + max_attribute_size);

// A view of one encoded change: its head, then attributes as tag, length and value.
class Change {
 public:
  // For bytes that a ChangeWriter wrote.
  explicit Change(const uint8_t* encoded) : data_(encoded) {}
  // For bytes from a disk or a network. Takes the change that `bytes` begins with.
  static std::optional<Change> checked(Bytes bytes);

  ChangeHead head() const { return load<ChangeHead>(data_); }
  Bytes bytes() const { return {data_, load<uint16_t>(data_ + offsetof(ChangeHead, size))}; }
  // Empty if absent.
  Bytes attribute(Attribute wanted) const;
  // As consumers know it.
  Event type() const;

 private:
  const uint8_t* data_;
};

// For changes that lie end to end, and that a ChangeWriter wrote or that have been checked.
template <class Visitor>
void for_each_change(Bytes changes, Visitor visit) {
  while (!changes.empty()) {
    const Change change(changes.data());
    changes = changes.subspan(change.bytes().size());
    visit(change);
  }
}

// Encodes a change into `out`, which must have room for max_change_size bytes.
class ChangeWriter {
 public:
  // `written` bytes of attributes are in their place already.
  ChangeWriter(uint8_t* out, const ChangeHead& head, size_t written = 0)
      : out_(out), next_(out + sizeof(ChangeHead) + written) {
    // Member by member, or GCC would first put the head together on the stack.
    store(out + offsetof(ChangeHead, address), head.address);
    store(out + offsetof(ChangeHead, ends), head.ends);
    store(out + offsetof(ChangeHead, config_version), head.config_version);
    std::memcpy(out + offsetof(ChangeHead, mac), &head.mac, sizeof head.mac);
    store(out + offsetof(ChangeHead, flags), head.flags);
    store(out + offsetof(ChangeHead, event), head.event);
    store(out + offsetof(ChangeHead, state), head.state);
    store(out + offsetof(ChangeHead, prefix_length), head.prefix_length);
    store(out + offsetof(ChangeHead, stage), head.stage);
    store(out + offsetof(ChangeHead, reserved), head.reserved);
  }

  // At most once for each attribute. An empty value is left out, and a long one is cut.
  void add(Attribute attribute, Bytes value) {
    if (value.empty()) return;
    uint8_t* const at = next_;
    if (value.size() <= max_short_size) [[likely]] {
      copy_short(at + 2, value);
    } else {
      value = copy_long(at + 2, value);
    }
    at[0] = static_cast<uint8_t>(attribute);
    at[1] = static_cast<uint8_t>(value.size());
    next_ = at + 2 + value.size();
  }

  Change finish() {
    store(out_ + offsetof(ChangeHead, size), static_cast<uint16_t>(next_ - out_));
    return Change(out_);
  }

 private:
  // Returns what it has copied.
  static Bytes copy_long(uint8_t* to, Bytes value) {
    if (value.size() > max_attribute_size) value = value.first(max_attribute_size);
    const size_t last = value.size() - max_short_size;
    for (size_t at = 0; at < last; at += max_short_size)
      std::memcpy(to + at, &value[at], max_short_size);
    std::memcpy(to + last, &value[last], max_short_size);
    return value;
  }

  uint8_t* out_;
  uint8_t* next_;
};

std::string_view to_string(Event event);
std::string_view to_string(State state);
std::string_view to_string(Stage stage);
std::optional<Event> parse_event(std::string_view name);

}  // namespace leasehold
