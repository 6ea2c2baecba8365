#include "dataplane/snapshot/routers.h"

#include "dataplane/wire/dhcp4.h"

namespace leasehold {
namespace {

// The size of the first item, which ends with a router. RFC 2132 §3.5 and §5.8; RFC 3442.
size_t first_item_size(uint16_t code, Bytes value) {
  if (code == option4::routers) return 4;
  return code == option4::static_routes ? 8 : 1 + (value[0] + 7U) / 8 + 4;
}

}  // namespace

std::vector<Address> routers_in(const OptionSet& options4) {
  std::vector<Address> routers;
  for (const uint16_t code : {option4::routers, option4::static_routes, option4::classless_routes,
                              option4::ms_classless_routes}) {
    const OptionSet::Entry* entry = options4.find(code);
    if (entry == nullptr) continue;
    for (Bytes rest = options4.value(*entry); !rest.empty();) {
      const size_t size = first_item_size(code, rest);
      if (size > rest.size()) break;
      routers.push_back(Address::v4(load_be32(&rest[size - 4])));
      rest = rest.subspan(size);
    }
  }
  return routers;
}

// Bytes that are no routes were given as hex on purpose, and are left alone.
bool lacks_default_route(uint16_t code, Bytes value) {
  if (code != option4::classless_routes && code != option4::ms_classless_routes) return false;
  while (!value.empty()) {
    const size_t size = first_item_size(code, value);
    if (value[0] == 0 || value[0] > 32 || size > value.size()) return false;
    value = value.subspan(size);
  }
  return true;
}

void Routers::add(const OptionSet& options4) {
  for (const Address router : routers_in(options4)) ++counts_[router];
}

void Routers::remove(const OptionSet& options4) {
  for (const Address router : routers_in(options4)) {
    if (--counts_[router] == 0) counts_.erase(router);
  }
}

}  // namespace leasehold
