#pragma once

#include "base/seconds.h"
#include "dataplane/wire/dhcp6.h"
#include "dataplane/wire/reply_template.h"

namespace leasehold {

// The value of an IA Address or IA Prefix option, by RFC 8415 §21.6 and §21.22. The preferred and
// the valid lifetime are the same.
inline void write_lease(uint8_t* value, Prefix lease, Seconds lifetime) {
  const uint64_t lifetimes = uint64_t{lifetime} << 32 | lifetime;
  if (lease.length == 0) {
    lease.address.write_v6(value);
    store_be64(value + 16, lifetimes);
  } else {
    store_be64(value, lifetimes);
    value[8] = lease.length;
    lease.address.write_v6(value + 9);
  }
}

// Writes the template of a reply to a DHCPv6 request, inside a Relay-reply for each of its relay
// layers.
class Writer6 {
 public:
  // From an IA's T1 to the value of its first option.
  static constexpr size_t lease_after_timers = 8 + 4;

  Writer6(TemplateDraft& draft, size_t limit, const Shape6& request, Type6 type);

  bool fits(size_t value_size) const { return 4 + value_size <= static_cast<size_t>(stop_ - at_); }

  // What does not fit spoils the reply, so ask fits() first for an option that can be spared.
  void add(uint16_t code, Parts value);
  void add(uint16_t code, Value value) { add(code, {&value, 1}); }
  void add_status(Status6 status);

  // What is added from one of these until close() goes inside the option.
  void open(uint16_t code) { opened_ = begin_option(code, 0); }
  // `timers` are T1 and T2.
  void open_ia(const Ia& ia, Value timers);
  void close() { close_option(opened_); }
  // Gives back, with lifetimes of 0, the lease whose option's value the request has at `listed`.
  void withdraw(const Ia& ia, size_t listed);

  // Its size is 0 if it did not fit.
  ReplyTemplate finish();

 private:
  uint8_t* take(size_t size) {
    if (size > static_cast<size_t>(stop_ - at_)) {
      spoiled_ = true;
      return nullptr;
    }
    at_ += size;
    return at_ - size;
  }
  // Returns where the value goes, or null.
  uint8_t* begin_option(uint16_t code, size_t size) {
    uint8_t* option = take(4 + size);
    if (option == nullptr) return nullptr;
    store_be32(option, uint32_t{code} << 16 | static_cast<uint32_t>(size));
    return option + 4;
  }
  // Makes the option whose value begins there reach to the present end.
  void close_option(uint8_t* value) {
    if (value != nullptr) store_be16(value - 2, static_cast<uint16_t>(at_ - value));
  }
  void open_relay(const RelayLayer& layer);

  TemplateDraft& draft_;
  uint8_t* out_;
  uint8_t* at_;
  uint8_t* stop_;
  uint8_t* opened_ = nullptr;
  bool spoiled_ = false;
  size_t relay_count_ = 0;
  std::array<uint8_t*, Layout6::max_relays> relayed_messages_;
};

}  // namespace leasehold
