#include "dataplane/wire/dhcp4_writer.h"

#include <algorithm>

namespace leasehold {
namespace {

constexpr size_t overload_option_size = 3;

constexpr size_t encoded_size(size_t value_size) {
  if (value_size <= 255) return value_size == 0 ? 0 : value_size + 2;
  return value_size + 2 * ((value_size + 254) / 255);
}

// What a reply must hold even at the cost of option 82.
size_t essentials_size(const Message4& request) {
  constexpr size_t mask = 6, type_server_and_time = 3 + 6 + 6, rapid_commit = 2;
  if (request.type() == Type4::bootp) return mask;
  return type_server_and_time + (request.has(option4::rapid_commit) ? rapid_commit : 0) +
         encoded_size(request.option(option4::client_id).size()) +
         encoded_size(request.option(option4::subnet_selection).size());
}

}  // namespace

Writer4::Writer4(uint8_t* out, size_t limit, const Message4& request)
    : out_(out), request_(request) {
  const uint8_t* in = request.header();
  zero_bytes<bootp::min_size + 4>(out);
  store(out, std::array<uint8_t, 3>{bootp::reply, in[bootp::htype], in[bootp::hlen]});
  std::memcpy(out + bootp::xid, in + bootp::xid, 4);
  std::memcpy(out + bootp::flags, in + bootp::flags, 2);
  std::memcpy(out + bootp::giaddr, in + bootp::giaddr, bootp::sname - bootp::giaddr);
  store_be32(out + bootp::cookie, bootp::magic);

  size_t room = limit - bootp::options - overload_option_size - 1;
  const size_t echo = encoded_size(request.option(option4::relay_information).size());
  omits_relay_information_ = echo != 0 && echo + essentials_size(request) > room;
  if (!omits_relay_information_) room -= echo;
  fields_ = {{{out + bootp::options, out + bootp::options + room},
              {out + bootp::file, out + bootp::file + bootp::file_size - 1},
              {out + bootp::sname, out + bootp::sname + bootp::sname_size - 1}}};
}

bool Writer4::set_file(Bytes name) {
  if (name.size() >= bootp::file_size) return false;
  copy_short(out_ + bootp::file, name);
  fields_[1].stop = fields_[1].at;
  return true;
}

[[gnu::cold, gnu::noinline]] Bytes Writer4::Field::put_split(uint8_t code, Bytes value) {
  while (!value.empty() && fits(1)) {
    const size_t size = std::min({value.size(), room() - 2, size_t{255}});
    put(code, value.first(size));
    value = value.subspan(size);
  }
  return value;
}

// RFC 3396 §4: only a client that asks for an option which needs joining is known to join.
bool Writer4::client_joins_options() const {
  return request_.asks_for(option4::classless_routes) || request_.asks_for(option4::domain_search);
}

[[gnu::cold, gnu::noinline]] bool Writer4::add_elsewhere(uint8_t code, Bytes value) {
  const std::span<Field> fields = std::span(fields_).first(may_overload_ ? 3 : 1);
  if (value.size() <= 255) {
    for (Field& field : fields) {
      if (!field.fits(value.size())) continue;
      field.put(code, value);
      overloaded_ = true;
      return true;
    }
    if (value.empty() || !client_joins_options()) return false;
  }
  const auto before = fields_;
  for (Field& field : fields) value = field.put_split(code, value);
  if (value.empty()) {
    overloaded_ |= may_overload_;
    return true;
  }
  for (size_t i = 0; i < fields_.size(); ++i) std::fill(before[i].at, fields_[i].at, 0);
  fields_ = before;
  return false;
}

[[gnu::cold, gnu::noinline]] void Writer4::close_overload() {
  uint8_t used = 0;
  if (fields_[1].at != out_ + bootp::file) used |= 1;
  if (fields_[2].at != out_ + bootp::sname) used |= 2;
  if ((used & 1) != 0) *fields_[1].at = option4::end;
  if ((used & 2) != 0) *fields_[2].at = option4::end;
  if (used != 0) fields_[0].put(option4::overload, Bytes(&used, 1));
}

size_t Writer4::finish() {
  Field& options = fields_[0];
  if (overloaded_) close_overload();
  if (!omits_relay_information_) {
    const Bytes echo = request_.option(option4::relay_information);
    options.stop = options.at + encoded_size(echo.size());
    if (echo.size() > 255) {
      options.put_split(option4::relay_information, echo);
    } else if (!echo.empty()) {
      options.put(option4::relay_information, echo);
    }
  }
  *options.at++ = option4::end;
  return std::max(static_cast<size_t>(options.at - out_), bootp::min_size);
}

}  // namespace leasehold
