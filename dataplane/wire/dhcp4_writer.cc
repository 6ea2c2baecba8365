#include "dataplane/wire/dhcp4_writer.h"

#include <algorithm>
#include <utility>

namespace leasehold {
namespace {

constexpr size_t overload_option_size = 3;

constexpr size_t encoded_size(size_t value_size) {
  if (value_size <= 255) return value_size == 0 ? 0 : value_size + 2;
  return value_size + 2 * ((value_size + 254) / 255);
}

// What a reply must hold even at the cost of option 82.
size_t essentials_size(const Shape4& request) {
  constexpr size_t mask = 6, type_server_and_time = 3 + 6 + 6, rapid_commit = 2;
  if (request.type() == Type4::bootp) return mask;
  return type_server_and_time + (request.has(option4::rapid_commit) ? rapid_commit : 0) +
         encoded_size(request.extent(option4::client_id).size) +
         encoded_size(request.extent(option4::subnet_selection).size);
}

}  // namespace

Writer4::Writer4(TemplateDraft& draft, size_t limit, const Shape4& request)
    : draft_(draft), out_(draft.begin()), request_(request) {
  zero_bytes<bootp::min_size + 4>(out_);
  store(out_, std::array<uint8_t, 3>{bootp::reply, request.htype(), request.hlen()});
  store_be32(out_ + bootp::cookie, bootp::magic);

  size_t room = limit - bootp::options - overload_option_size - 1;
  const size_t echo = encoded_size(request.extent(option4::relay_information).size);
  omits_relay_information_ = echo != 0 && echo + essentials_size(request) > room;
  if (!omits_relay_information_) room -= echo;
  fields_ = {{{out_ + bootp::options, out_ + bootp::options + room},
              {out_ + bootp::file, out_ + bootp::file + bootp::file_size - 1},
              {out_ + bootp::sname, out_ + bootp::sname + bootp::sname_size - 1}}};
}

bool Writer4::set_file(Parts name) {
  if (size_of(name) >= bootp::file_size) return false;
  draft_.put(out_ + bootp::file, name);
  fields_[1].stop = fields_[1].at;
  return true;
}

bool Writer4::add(uint8_t code, Parts value) {
  const size_t size = size_of(value);
  if (!fields_[0].fits(size)) return add_elsewhere(code, value);
  put(fields_[0], code, value, size);
  return true;
}

bool Writer4::add_with_pad(uint8_t code, Parts value) {
  const size_t size = size_of(value);
  if (!fields_[0].fits(size) || fields_[0].room() == 2 + size) return false;
  put(fields_[0], code, value, size);
  *fields_[0].at++ = option4::pad;
  return true;
}

void Writer4::put(Field& field, uint8_t code, Parts value, size_t size) {
  store(field.at, std::array{code, static_cast<uint8_t>(size)});
  field.at = draft_.put(field.at + 2, value);
}

[[gnu::cold, gnu::noinline]] bool Writer4::put_split(std::span<Field> fields, uint8_t code,
                                                     Parts value) {
  size_t left = size_of(value);
  Value part;
  for (Field& field : fields) {
    while (left != 0 && field.fits(1)) {
      size_t size = std::min({left, field.room() - 2, size_t{255}});
      put(field, code, {}, size);
      for (left -= size; size != 0;) {
        if (part.empty()) part = std::exchange(value, value.subspan(1)).front();
        const size_t some = std::min(size, part.size());
        field.at = draft_.put(field.at, part.first(some));
        part = part.after(some);
        size -= some;
      }
    }
  }
  return left == 0;
}

// RFC 3396 §4: only a client that asks for an option which needs joining is known to join.
bool Writer4::client_joins_options() const {
  return request_.asks_for(option4::classless_routes) || request_.asks_for(option4::domain_search);
}

[[gnu::cold, gnu::noinline]] bool Writer4::add_elsewhere(uint8_t code, Parts value) {
  const std::span<Field> fields = std::span(fields_).first(may_overload_ ? 3 : 1);
  if (const size_t size = size_of(value); size <= 255) {
    for (Field& field : fields) {
      if (!field.fits(size)) continue;
      put(field, code, value, size);
      overloaded_ = true;
      return true;
    }
    if (size == 0 || value[0].is_mark() || !client_joins_options()) return false;
  }
  const auto before = fields_;
  const size_t holes_before = draft_.hole_count();
  if (put_split(fields, code, value)) {
    overloaded_ |= may_overload_;
    return true;
  }
  for (size_t i = 0; i < fields_.size(); ++i) std::fill(before[i].at, fields_[i].at, 0);
  fields_ = before;
  draft_.keep_holes(holes_before);
  return false;
}

[[gnu::cold, gnu::noinline]] void Writer4::close_overload() {
  uint8_t used = 0;
  if (fields_[1].at != out_ + bootp::file) used |= 1;
  if (fields_[2].at != out_ + bootp::sname) used |= 2;
  if ((used & 1) != 0) *fields_[1].at = option4::end;
  if ((used & 2) != 0) *fields_[2].at = option4::end;
  const Value value = Bytes(&used, 1);
  if (used != 0) put(fields_[0], option4::overload, {&value, 1}, 1);
}

ReplyTemplate Writer4::finish() {
  Field& options = fields_[0];
  if (overloaded_) close_overload();
  const Value echo = Value::echo(request_.extent(option4::relay_information));
  if (!omits_relay_information_ && !echo.empty()) {
    options.stop = options.at + encoded_size(echo.size());
    if (options.fits(echo.size())) {
      put(options, option4::relay_information, {&echo, 1}, echo.size());
    } else {
      put_split({&options, 1}, option4::relay_information, {&echo, 1});
    }
  }
  *options.at++ = option4::end;
  ReplyTemplate reply =
      draft_.finish(std::max(static_cast<size_t>(options.at - out_), bootp::min_size));
  reply.omits_relay_information = omits_relay_information_;
  return reply;
}

}  // namespace leasehold
