#pragma once

#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/reply_template.h"

namespace leasehold {

// What RFC 2131 table 3 copies from a request into any reply. It is in no template.
inline void copy_fixed_fields(uint8_t* reply, const Message4& request) {
  const uint8_t* const header = request.header();
  std::memcpy(reply + bootp::xid, header + bootp::xid, 4);
  std::memcpy(reply + bootp::flags, header + bootp::flags, 2);
  std::memcpy(reply + bootp::giaddr, header + bootp::giaddr, bootp::sname - bootp::giaddr);
}

// Writes the template of a reply to a DHCPv4 request, in at most `limit` bytes.
class Writer4 {
 public:
  // Keeps room for the request's option 82.
  Writer4(TemplateDraft& draft, size_t limit, const Shape4& request);

  void set_field(size_t field, Value value) { draft_.put(out_ + field, value); }
  // False if the name and its NUL do not fit the field.
  bool set_file(Parts name);

  // Lets options spill into file and sname (RFC 2131 §4.1) once the options field is full.
  void allow_overload() { may_overload_ = true; }

  // False if there is no room; the reply is then as it was.
  bool add(uint8_t code, Parts value);
  bool add(uint8_t code, Value value) { return add(code, {&value, 1}); }
  bool echo(uint8_t code) { return add(code, Value::echo(request_.extent(code))); }
  bool add_u8(uint8_t code, uint8_t value) { return add(code, std::array{value}); }
  bool add_u32(uint8_t code, uint32_t value) {
    return add(code, std::bit_cast<std::array<uint8_t, 4>>(__builtin_bswap32(value)));
  }
  // In one piece, with a zero byte behind it.
  bool add_with_pad(uint8_t code, Parts value);

  // Closes and pads the message. RFC 3046 §2.2: an option 82 that does not fit is left out, and the
  // template says so.
  ReplyTemplate finish();

 private:
  struct Field {
    uint8_t* at;
    uint8_t* stop;  // leaves room for the end option

    size_t room() const { return static_cast<size_t>(stop - at); }
    bool fits(size_t value_size) const { return value_size <= 255 && 2 + value_size <= room(); }
  };

  void put(Field& field, uint8_t code, Parts value, size_t size);
  // In instances of up to 255 bytes, from one field to the next. False if some did not fit.
  bool put_split(std::span<Field> fields, uint8_t code, Parts value);
  bool add_elsewhere(uint8_t code, Parts value);
  bool client_joins_options() const;
  void close_overload();

  TemplateDraft& draft_;
  uint8_t* out_;
  const Shape4& request_;
  std::array<Field, 3> fields_;  // options, file, sname
  bool may_overload_ = false;
  bool overloaded_ = false;
  bool omits_relay_information_ = false;
};

}  // namespace leasehold
