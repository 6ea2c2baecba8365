#include "lease-db/mac.h"

namespace leasehold {

std::optional<Mac> Mac::parse(std::string_view text) {
  const auto bytes = parse_hex(text);
  if (!bytes || bytes->size() != sizeof(Mac)) return std::nullopt;
  return from(bytes->data());
}

std::string to_string(Mac mac) { return to_hex(mac.octets); }

}  // namespace leasehold
