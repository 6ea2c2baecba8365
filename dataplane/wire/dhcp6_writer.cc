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

Writer6::Writer6(TemplateDraft& draft, size_t limit, const Shape6& request, Type6 type)
    : draft_(draft), out_(draft.begin()), at_(out_), stop_(out_ + limit) {
  for (const RelayLayer& layer : request.relays()) open_relay(layer);
  if (uint8_t* header = take(4)) {
    header[0] = static_cast<uint8_t>(type);
    draft_.put(header + 1, Value::echo(request.layout().message.after(1).first(3)));
  }
}

// RFC 8415 §19.3, RFC 8357 §5.2.
void Writer6::open_relay(const RelayLayer& layer) {
  if (uint8_t* header = take(RelayLayer::header_size)) {
    header[0] = static_cast<uint8_t>(Type6::relay_reply);
    header[1] = layer.hops;
    draft_.put(header + 2, Value::echo(Extent(layer.offset, RelayLayer::header_size).after(2)));
  }
  if (layer.interface_id.is_present()) add(option6::interface_id, Value::echo(layer.interface_id));
  if (!layer.source_port.empty()) add(option6::relay_source_port, Value::echo(layer.source_port));
  relayed_messages_[relay_count_++] = begin_option(option6::relay_message, 0);
}

void Writer6::add(uint16_t code, Parts value) {
  if (uint8_t* to = begin_option(code, size_of(value))) draft_.put(to, value);
}

void Writer6::add_status(Status6 status) {
  const std::string_view text = status_text(status);
  if (uint8_t* value = begin_option(option6::status, 2 + text.size())) {
    store_be16(value, static_cast<uint16_t>(status));
    text.copy(reinterpret_cast<char*>(value + 2), text.size());
  }
}

void Writer6::open_ia(const Ia& ia, Value timers) {
  opened_ = begin_option(ia.is_prefix ? option6::ia_pd : option6::ia_na, Ia::fixed_size);
  if (opened_ != nullptr) draft_.put(opened_, std::array{Value::echo(ia.iaid()), timers});
}

void Writer6::withdraw(const Ia& ia, size_t listed) {
  static constexpr std::array<uint8_t, 8> zeros{};
  const Value lifetimes = zeros;
  const Value lease = Value::echo({listed, ia.lease_size()});
  add(ia.lease_code(), ia.is_prefix ? std::array{lifetimes, lease.after(zeros.size())}
                                    : std::array{lease.first(16), lifetimes});
}

ReplyTemplate Writer6::finish() {
  if (spoiled_) return draft_.finish(0);
  for (size_t i = 0; i < relay_count_; ++i) close_option(relayed_messages_[i]);
  return draft_.finish(static_cast<size_t>(at_ - out_));
}

}  // namespace leasehold
