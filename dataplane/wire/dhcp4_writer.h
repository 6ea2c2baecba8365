#pragma once

#include "dataplane/wire/dhcp4.h"

namespace leasehold {

// Writes the reply to a DHCPv4 request, in at most `limit` bytes.
class Writer4 {
 public:
  // Copies what RFC 2131 table 3 copies, and keeps room for the request's option 82.
  Writer4(uint8_t* out, size_t limit, const Message4& request);

  void set_address(size_t field, Address address) { store_be32(out_ + field, address.as_v4()); }
  void set_broadcast() { out_[bootp::flags] |= bootp::broadcast_flag; }
  // False if the name and its NUL do not fit the field.
  bool set_file(Bytes name);

  // Lets options spill into file and sname (RFC 2131 §4.1) once the options field is full.
  void allow_overload() { may_overload_ = true; }

  // False if there is no room; the reply is then as it was.
  bool add(uint8_t code, Bytes value) {
    if (value.size() > 255 || !fields_[0].fits(value.size())) return add_elsewhere(code, value);
    fields_[0].put(code, value);
    return true;
  }
  // In one piece, with a zero byte behind it.
  bool add_with_pad(uint8_t code, Bytes value) {
    if (value.size() > 255 || !fields_[0].fits(value.size() + 1)) return false;
    fields_[0].put(code, value);
    *fields_[0].at++ = option4::pad;
    return true;
  }
  bool add_u8(uint8_t code, uint8_t value) { return add_word(code, value); }
  bool add_u32(uint8_t code, uint32_t value) { return add_word(code, __builtin_bswap32(value)); }

  // RFC 3046 §2.2: an option 82 that does not fit is left out, and that is counted.
  bool omits_relay_information() const { return omits_relay_information_; }

  // Closes and pads the message, and returns its size.
  size_t finish();

 private:
  struct Field {
    uint8_t* at;
    uint8_t* stop;  // leaves room for the end option

    size_t room() const { return static_cast<size_t>(stop - at); }
    bool fits(size_t value_size) const { return 2 + value_size <= room(); }
    void put(uint8_t code, Bytes value) {
      uint8_t* const option = at;
      at += 2 + value.size();
      option[0] = code;
      option[1] = static_cast<uint8_t>(value.size());
      copy_short(option + 2, value);
    }
    // Puts as much of the value as fits, in instances of up to 255 bytes, and returns the rest.
    Bytes put_split(uint8_t code, Bytes value);
  };

  template <class Word>
  bool add_word(uint8_t code, Word wire) {
    uint8_t* const option = fields_[0].at;
    if (!fields_[0].fits(sizeof wire)) {
      const Word copy = wire;
      return add_elsewhere(code, {reinterpret_cast<const uint8_t*>(&copy), sizeof copy});
    }
    fields_[0].at += 2 + sizeof wire;
    store(option, std::array<uint8_t, 2>{code, sizeof wire});
    store(option + 2, wire);
    return true;
  }
  bool add_elsewhere(uint8_t code, Bytes value);
  bool client_joins_options() const;
  void close_overload();

  uint8_t* out_;
  const Message4& request_;
  std::array<Field, 3> fields_;  // options, file, sname
  bool may_overload_ = false;
  bool overloaded_ = false;
  bool omits_relay_information_ = false;
};

}  // namespace leasehold
