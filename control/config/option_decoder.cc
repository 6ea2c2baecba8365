#include <utility>

#include "control/config/option_table.h"

namespace leasehold::config {
namespace {

bool is_list(OptionType type) {
  using enum OptionType;
  return type != ip && type != u8 && type != u16 && type != u32 && type != i32 && type != boolean &&
         type != domain;
}

// The bytes may be a client's. A read past their end yields nothing and marks the value as bad.
class Decoder {
 public:
  Decoder(Family family, Bytes value) : family_(family), value_(value) {}

  std::optional<std::vector<std::string>> decode(OptionType type) && {
    std::vector<std::string> items;
    while (is_good_ && at_ < value_.size()) items.push_back(item(type));
    if (!is_good_ || items.empty() || (items.size() > 1 && !is_list(type))) return std::nullopt;
    return items;
  }

 private:
  std::string item(OptionType type) {
    using enum OptionType;
    switch (type) {
      case ip:
      case ips: return address();
      case u8:
      case u8s: return std::to_string(number(1));
      case u16:
      case u16s: return std::to_string(number(2));
      case u32:
      case u32s: return std::to_string(number(4));
      case i32:
      case i32s: return std::to_string(static_cast<int32_t>(number(4)));
      case boolean: return number(1) != 0 ? "true" : "false";
      case text: return std::string(text_of(take(value_.size())));
      case texts: return std::string(text_of(take(number(family_ == Family::v4 ? 1 : 2))));
      case hex: return to_hex(take(value_.size()));
      case domain:
      case domains:
      case compressed_domains: return name();
      case routes: return route();
      case ntp_servers: return ntp_server();
      case suboptions:
      case vendor: break;
    }
    return fail();
  }

  std::string address() {
    if (family_ == Family::v4) return to_string(Address::v4(number(4)));
    const Bytes wire = take(16);
    return is_good_ ? to_string(Address::v6(wire.data())) : "";
  }

  // RFC 1035 §4.1.4. Each pointer must lead further back than the last, so none can loop.
  std::string name() {
    std::string text;
    size_t earliest = at_;
    std::optional<size_t> resume;
    for (uint32_t length = number(1); length != 0; length = number(1)) {
      if (length < 0xc0) {
        text.append(text.empty() ? "" : ".").append(text_of(take(length)));
        if (length > 63 || text.size() > 253) return fail();
        continue;
      }
      const size_t target = (length & 0x3f) << 8 | number(1);
      if (target >= earliest) return fail();
      resume = resume.value_or(at_);
      at_ = earliest = target;
    }
    at_ = resume.value_or(at_);
    return text;
  }

  std::string route() {
    const auto length = static_cast<uint8_t>(number(1));
    if (length > 32) return fail();
    const size_t significant = (length + 7) / 8;
    const auto to = static_cast<uint32_t>(uint64_t{number(significant)} << (32 - 8 * significant));
    return to_string(Prefix{Address::v4(to), length}) + " via " + to_string(Address::v4(number(4)));
  }

  std::string ntp_server() {
    const uint32_t kind = number(2);
    return (kind == 1 || kind == 2) && number(2) == 16 ? address() : fail();
  }

  uint32_t number(size_t size) {
    uint32_t result = 0;
    for (const uint8_t byte : take(size)) result = result << 8 | byte;
    return result;
  }

  Bytes take(size_t size) {
    is_good_ = is_good_ && size <= value_.size() - at_;
    return is_good_ ? value_.subspan(std::exchange(at_, at_ + size), size) : Bytes();
  }

  std::string fail() {
    is_good_ = false;
    return "";
  }

  Family family_;
  Bytes value_;
  size_t at_ = 0;
  bool is_good_ = true;
};

}  // namespace

std::optional<std::vector<std::string>> decode_option(Family family, OptionType type, Bytes value) {
  return Decoder(family, value).decode(type);
}

std::string describe_option(Family family, uint16_t code, Bytes value) {
  const StandardOption* standard = find_option(family, code);
  const auto items =
      standard != nullptr ? decode_option(family, standard->type, value) : std::nullopt;
  if (!items) return to_hex(value);
  std::string text;
  for (const std::string& item : *items) {
    text.append(text.empty() ? "" : ", ").append(to_printable(bytes_of(item)));
  }
  return text;
}

}  // namespace leasehold::config
