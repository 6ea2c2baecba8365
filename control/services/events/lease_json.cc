#include "control/services/events/lease_json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace leasehold::services {
namespace {

// Both kinds of object take an empty text, and no number, as null.
class ValueObject {
 public:
  void add(std::string_view key, std::string_view text) {
    value[key] = text_or_null(std::string(text));
  }
  void add(std::string_view key, std::optional<uint32_t> number) {
    value[key] = number ? Json(*number) : Json();
  }

  Json value;
};

// Writes what to_text() makes of a ValueObject.
class TextObject {
 public:
  TextObject() { put("{"); }

  [[gnu::always_inline]] void add(std::string_view key, std::string_view text) {
    put_key(key);
    if (text.empty()) return put("null");
    if (!is_plain(text)) return put(to_text(text));
    put("\"");
    put(text);
    put("\"");
  }
  [[gnu::always_inline]] void add(std::string_view key, std::optional<uint32_t> number) {
    put_key(key);
    put(number ? std::to_string(*number) : "null");
  }
  std::string_view closed() {
    put("}");
    return {text_.data(), text_.size()};
  }

 private:
  // Without a branch, so that it is vectorised.
  static bool is_plain(std::string_view text) {
    uint8_t escapes = 0;
    for (const uint8_t c : text) escapes |= c < ' ' || c > '~' || c == '"' || c == '\\' ? 1 : 0;
    return escapes == 0;
  }

  [[gnu::always_inline]] void put_key(std::string_view key) {
    if (text_.size() > 1) put(",");
    put("\"");
    put(key);
    put("\":");
  }
  [[gnu::always_inline]] void put(std::string_view piece) {
    const size_t start = text_.size();
    text_.resize(start + piece.size());
    std::memcpy(text_.data() + start, piece.data(), piece.size());
  }

  fmt::memory_buffer text_;
};

template <class Object>
void describe(Change change, int64_t skew_s, Object& lease) {
  const ChangeHead head = change.head();
  lease.add("address", to_string(head.address));
  if (head.prefix_length != 0) lease.add("prefix-length", head.prefix_length);
  lease.add("mac", head.mac ? to_string(head.mac) : "");
  lease.add("state", to_string(head.state));
  lease.add("ends", head.ends != infinite ? to_rfc3339(head.ends - skew_s) : "");
  lease.add("host", text_of(change.attribute(Attribute::host)));
  lease.add("hostname", to_printable(change.attribute(Attribute::hostname)));
  lease.add("client-id", to_hex(change.attribute(Attribute::client_id)));
  lease.add("duid", to_hex(change.attribute(Attribute::duid)));
  lease.add("iaid", latest_iaid(change.attribute(Attribute::iaids)));
  lease.add("config-version", head.config_version);
}

}  // namespace

std::optional<uint32_t> latest_iaid(Bytes iaids) {
  return iaids.size() < 4 ? std::nullopt : std::optional(load_be32(iaids.last(4).data()));
}

Json lease_json(Change change, int64_t skew_s) {
  ValueObject lease;
  describe(change, skew_s, lease);
  return std::move(lease.value);
}

void append_listed_lease(std::string& out, Change row, int64_t skew_s, std::string_view subnet) {
  TextObject lease;
  describe(row, skew_s, lease);
  lease.add("subnet", subnet);
  out += lease.closed();
}

}  // namespace leasehold::services
