#pragma once

#include "dataplane/wire/dhcp6.h"
#include "lease-db/seconds.h"

namespace leasehold {

// Writes the reply to a DHCPv6 request, inside a Relay-reply for each of its relay layers.
class Writer6 {
 public:
  Writer6(uint8_t* out, size_t limit, const Message6& request, Type6 type);

  bool fits(size_t value_size) const { return 4 + value_size <= static_cast<size_t>(stop_ - at_); }

  // What does not fit spoils the reply, so ask fits() first for an option that can be spared.
  void add(uint16_t code, Bytes value) {
    uint8_t* to = begin_option(code, value.size());
    if (to != nullptr) copy_short(to, value);
  }
  void add_status(Status6 status);

  // What is added from one of these until close() goes inside the option.
  void open(uint16_t code) { opened_ = begin_option(code, 0); }
  void open_ia(const Ia& ia, Seconds t1, Seconds t2);
  void close() { close_option(opened_); }
  void add_lease(const Ia& ia, Prefix lease, Seconds lifetime);

  // The size of the whole, or 0 if it did not fit.
  size_t finish();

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

  uint8_t* out_;
  uint8_t* at_;
  uint8_t* stop_;
  uint8_t* opened_ = nullptr;
  bool spoiled_ = false;
  size_t relay_count_ = 0;
  std::array<uint8_t*, Message6::max_relays> relayed_messages_;
};

}  // namespace leasehold
