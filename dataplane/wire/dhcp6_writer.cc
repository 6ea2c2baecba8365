#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold {
namespace {

std::string_view status_text(Status6 status) {
  switch (status) {
    case Status6::success: return "success";
    case Status6::no_addresses: return "no address available";
    case Status6::no_binding: return "no binding";
    case Status6::not_on_link: return "not on link";
    case Status6::no_prefixes: return "no prefix available";
    case Status6::unknown_query_type: return "unknown query type";
    case Status6::malformed_query: return "malformed query";
    case Status6::not_configured: return "not configured";
  }
  return {};
}

}  // namespace

Writer6::Writer6(uint8_t* out, size_t limit, const Message6& request, Type6 type)
    : out_(out), at_(out), stop_(out + limit) {
  for (const RelayLayer& layer : request.relays()) open_relay(layer);
  if (uint8_t* header = take(4))
    store_be32(header, static_cast<uint32_t>(type) << 24 | request.xid());
}

// RFC 8415 §19.3, RFC 8357 §5.2.
void Writer6::open_relay(const RelayLayer& layer) {
  if (uint8_t* header = take(RelayLayer::header_size)) {
    std::memcpy(header, layer.header, RelayLayer::header_size);
    header[0] = static_cast<uint8_t>(Type6::relay_reply);
  }
  if (layer.interface_id.data() != nullptr) add(option6::interface_id, layer.interface_id);
  if (!layer.source_port.empty()) add(option6::relay_source_port, layer.source_port);
  relayed_messages_[relay_count_++] = begin_option(option6::relay_message, 0);
}

void Writer6::add_status(Status6 status) {
  const std::string_view text = status_text(status);
  if (uint8_t* value = begin_option(option6::status, 2 + text.size())) {
    store_be16(value, static_cast<uint16_t>(status));
    text.copy(reinterpret_cast<char*>(value + 2), text.size());
  }
}

void Writer6::open_ia(const Ia& ia, Seconds t1, Seconds t2) {
  opened_ = begin_option(ia.is_prefix ? option6::ia_pd : option6::ia_na, 12);
  if (opened_ == nullptr) return;
  store_be32(opened_, ia.iaid);
  store_be32(opened_ + 4, t1);
  store_be32(opened_ + 8, t2);
}

// RFC 8415 §21.6 and §21.22. The preferred and the valid lifetime are the same.
void Writer6::add_lease(const Ia& ia, Prefix lease, Seconds lifetime) {
  uint8_t* value =
      ia.is_prefix ? begin_option(option6::ia_prefix, 25) : begin_option(option6::ia_address, 24);
  if (value == nullptr) return;
  uint8_t* lifetimes = ia.is_prefix ? value : value + 16;
  store_be32(lifetimes, lifetime);
  store_be32(lifetimes + 4, lifetime);
  if (ia.is_prefix) value[8] = lease.length;
  lease.address.write_v6(ia.is_prefix ? value + 9 : value);
}

size_t Writer6::finish() {
  if (spoiled_) return 0;
  for (size_t i = 0; i < relay_count_; ++i) close_option(relayed_messages_[i]);
  return static_cast<size_t>(at_ - out_);
}

}  // namespace leasehold
