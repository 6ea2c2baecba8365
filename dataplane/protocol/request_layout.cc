#include "dataplane/protocol/request_layout.h"

#include "dataplane/protocol/boot.h"

namespace leasehold {
namespace {

Drop check_type(const Shape4& message) {
  switch (message.type()) {
    case Type4::bootp:
    case Type4::discover:
    case Type4::request:
    case Type4::decline:
    case Type4::release:
    case Type4::inform: return Drop::none;
    case Type4::offer:
    case Type4::ack:
    case Type4::nak:
    case Type4::lease_unassigned:
    case Type4::lease_unknown:
    case Type4::lease_active: return Drop::not_a_request;
    case Type4::leasequery: return Drop::leasequery;
  }
  return Drop::unknown_message_type;
}

// RFC 8415 §16.
Drop check_type(const Shape6& message, Bytes own_duid) {
  const bool names_client = !message.layout().known.client_id.empty();
  const bool names_server = !message.server_id().empty();
  const bool names_other = names_server && !equal(message.server_id(), own_duid);
  switch (message.type()) {
    case Type6::solicit:
    case Type6::confirm:
    case Type6::rebind:
      if (!names_client) return Drop::no_identity;
      return names_server ? Drop::unexpected_server_id : Drop::none;
    case Type6::request:
    case Type6::renew:
    case Type6::release:
    case Type6::decline:
      if (!names_client) return Drop::no_identity;
      if (!names_server) return Drop::missing_server_id;
      return names_other ? Drop::other_server : Drop::none;
    case Type6::information_request:
      if (!message.ias().empty()) return Drop::unexpected_ia;
      return names_other ? Drop::other_server : Drop::none;
    case Type6::leasequery: return names_other ? Drop::other_server : Drop::leasequery;
    case Type6::leasequery_reply:
    case Type6::advertise:
    case Type6::reply:
    case Type6::reconfigure: return Drop::not_a_request;
    default: return Drop::unknown_message_type;
  }
}

Bytes vendor_class_of(const Shape4& message) {
  return without_trailing_nuls(message.shared_option(option4::vendor_class));
}

// RFC 8415 §21.16: an enterprise number, then items with a length each. The first is the class.
constexpr size_t first_vendor_item = 6;

Bytes first_item(Bytes items) {
  const bool has_one = items.size() >= 2 && load_be16(items.data()) <= items.size() - 2;
  return has_one ? items.subspan(2, load_be16(items.data())) : Bytes();
}

Bytes vendor_class_of(const Shape6& message) {
  const Bytes value = message.vendor_class();
  return value.size() >= first_vendor_item ? first_item(value.subspan(4)) : Bytes();
}

// The first item. RFC 3004 §4 gives each a length byte, which many clients leave out.
Bytes user_class_of(const Shape4& message) {
  const Bytes value = without_trailing_nuls(message.shared_option(option4::user_class));
  const bool has_length =
      !value.empty() && value[0] < value.size() && (value[0] < ' ' || value[0] == value.size() - 1);
  return has_length ? value.subspan(1, value[0]) : value;
}

Bytes user_class_of(const Shape6& message) { return first_item(message.user_class()); }

Bytes architectures_of(const Shape4& message) {
  return message.shared_option(option4::architecture);
}

Bytes architectures_of(const Shape6& message) { return message.architectures(); }

std::optional<Bytes> field_of(const auto& message, Field field) {
  const Bytes value = field.kind == Field::Kind::vendor_class ? vendor_class_of(message)
                      : field.kind == Field::Kind::user_class ? user_class_of(message)
                                                              : architectures_of(message);
  return value.empty() ? std::nullopt : std::optional(value);
}

// RFC 4702 §2: flags and two result codes, then the name.
void find_client(const Shape4& message, ClientLayout& client) {
  constexpr uint8_t canonical_encoding = 0x04;
  const Extent fqdn = message.extent(option4::fqdn);
  client.vendor_class =
      message.extent(option4::vendor_class).first(vendor_class_of(message).size());
  client.circuit_id = message.relay().circuit_id;
  client.remote_id = message.relay().remote_id;
  client.has_mac = message.hlen() == sizeof(Mac) && message.htype() != bootp::infiniband;
  client.hostname = message.extent(option4::hostname);
  client.fqdn = fqdn.size > 3 ? fqdn.after(3) : Extent();
  client.fqdn_has_labels = (message.fqdn_flags() & canonical_encoding) != 0;
  client.identifier = message.extent(option4::client_id);
}

void find_client(const Shape6& message, ClientLayout& client) {
  const Layout6::Known& known = message.layout().known;
  const RelayLayer& nearest = message.layout().nearest;
  const size_t size = vendor_class_of(message).size();
  client.vendor_class =
      size != 0 ? known.vendor_class.after(first_vendor_item).first(size) : Extent();
  client.circuit_id = nearest.interface_id;
  // RFC 4649 §3: an enterprise number, then the id.
  client.remote_id = nearest.remote_id.size > 4 ? nearest.remote_id.after(4) : Extent();
  client.has_mac = false;
  client.hostname = {};
  // RFC 4704 §4: flags, then the name.
  client.fqdn = !known.fqdn.empty() ? known.fqdn.after(1) : Extent();
  client.fqdn_has_labels = true;
  client.identifier = known.client_id;
}

void plan_attributes(Family family, ClientLayout& client) {
  client.names_port = !client.circuit_id.empty() || !client.remote_id.empty();
  client.attributes.clear();
  client.attributes.add(family == Family::v4 ? Attribute::client_id : Attribute::duid,
                        client.identifier);
  client.attributes.add(Attribute::circuit_id, client.circuit_id);
  client.attributes.add(Attribute::remote_id, client.remote_id);
  client.attributes.add(Attribute::vendor_class, client.vendor_class);
  client.attributes.finish();
}

bool selects_link(const Topology& /*topology*/, const Shape4& message) {
  return message.relay().link_selection.is_present() || message.has(option4::subnet_selection);
}

bool selects_link(const Topology& topology, const Shape6& message) {
  return topology.has_interface_ids() && !message.relays().empty();
}

template <class Shape>
void describe_client(const Snapshot& snapshot, const Shape& message, RequestLayout& layout) {
  const Topology& topology = *snapshot.topology;
  find_client(message, layout.client);
  plan_attributes(layout.datagram.family, layout.client);
  layout.boot = boot_client_of(message, vendor_class_of(message));
  layout.client.stage = stage_of(message, layout.boot);
  layout.classes.clear();
  topology.classes_by_shape.match([&](Field field) { return field_of(message, field); },
                                  layout.classes);
  layout.has_all_classes = topology.classes_by_client.empty();
  layout.is_recognised = layout.has_all_classes && !layout.classes.is_ignored() &&
                         !layout.classes.has_overflowed() && architectures_of(message).size() < 4 &&
                         !snapshot.tagged && !snapshot.hosts->has_other_selectors() &&
                         !snapshot.is_in_grace();
  layout.may_select_link = selects_link(topology, message) || !topology.stranded.empty();
  layout.may_get_short_lease =
      (layout.boot.is_firmware() && topology.shortens_firmware_leases) || snapshot.is_in_grace();
}

bool is_to_a_server(const DatagramLayout& datagram) {
  if (datagram.family == Family::v6) return datagram.to_port == udp_port::server6;
  return datagram.to_port == udp_port::server4 || datagram.to_port == udp_port::boot_service;
}

}  // namespace

[[gnu::flatten, gnu::noinline]] Drop ParsedLayout::parse(const Snapshot& snapshot, Bytes frame,
                                                         MatchedBytes* matched) {
  const Reader reader(frame, matched);
  if (const Drop drop = datagram.parse(reader); drop != Drop::none) return drop;
  if (!is_to_a_server(datagram)) return Drop::not_dhcp;
  const uint8_t* const payload = frame.data() + datagram.payload.offset;
  if (datagram.family == Family::v4) {
    fault = v4.parse(reader.within(datagram.payload), joined);
    if (fault == Drop::none && v4.op != bootp::request) fault = Drop::not_a_request;
    if (fault != Drop::none) return Drop::none;
    const Shape4 message = Message4(payload, v4);
    refusal = check_type(message);
    describe_client(snapshot, message, *this);
  } else {
    fault = v6.parse(reader.within(datagram.payload));
    if (fault != Drop::none) return Drop::none;
    const Shape6 message = Message6(payload, v6);
    refusal = check_type(message, snapshot.server_duid);
    describe_client(snapshot, message, *this);
  }
  return Drop::none;
}

std::optional<Bytes> shared_field(const Shape4& message, Field field) {
  return field_of(message, field);
}

std::optional<Bytes> shared_field(const Shape6& message, Field field) {
  return field_of(message, field);
}

}  // namespace leasehold
