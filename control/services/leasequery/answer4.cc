#include "control/services/leasequery/answer.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/wire/dhcp4_writer.h"

namespace leasehold::services {
namespace {

// The leases of the client that is asked about, beginning with the one to tell of.
using Found4 = std::vector<const Binding*>;

Found4 leases_at(const Query& query, Address address) {
  const Binding* binding = query.bindings.at(address, query.now);
  if (binding == nullptr) return {};
  const ChangeHead head = binding->row().head();
  const bool by_id = (head.flags & change_flag::keyed_by_id) != 0;
  Found4 found = query.bindings.of_client(
      by_id ? digest(binding->row().attribute(Attribute::client_id)) : head.mac.bits(), Family::v4,
      query.now);
  std::erase(found, binding);
  found.insert(found.begin(), binding);
  return found;
}

// RFC 4388 §6.3: by exactly one of the address, the hardware address and the client-id.
std::optional<Found4> look_up(const Query& query) {
  const Message4& message = query.request.v4;
  const Bytes chaddr = message.chaddr();
  const Bytes id = message.option(option4::client_id);
  const bool has_chaddr = std::ranges::count(chaddr, 0) != std::ssize(chaddr);
  if (std::ranges::count(std::array{bool(message.ciaddr()), has_chaddr, !id.empty()}, true) != 1)
    return std::nullopt;
  if (message.ciaddr()) return leases_at(query, message.ciaddr());
  const bool is_mac = has_chaddr && chaddr.size() == sizeof(Mac);
  return query.bindings.of_client(
      is_mac ? Mac::from(chaddr.data()).bits() : digest(has_chaddr ? chaddr : id), Family::v4,
      query.now);
}

// The store keeps these two of option 82's sub-options.
Buffer relay_information_of(Change row) {
  Buffer value;
  for (const auto& [code, attribute] :
       {std::pair{1, Attribute::circuit_id}, {2, Attribute::remote_id}}) {
    const Bytes part = row.attribute(attribute);
    if (part.empty()) continue;
    value.push_back(static_cast<uint8_t>(code));
    value.push_back(static_cast<uint8_t>(part.size()));
    std::ranges::copy(part, std::back_inserter(value));
  }
  return value;
}

// RFC 4388 §6.4.2: times are what is left of them, and one that has passed is left out.
void add_lease(Writer4& writer, const Query& query, const Binding& binding) {
  const Message4& message = query.request.v4;
  const auto is_wanted = [&](uint8_t code) {
    return !message.has(option4::parameter_list) || message.asks_for(code);
  };
  const auto add_bytes = [&](uint8_t code, Bytes value) {
    if (is_wanted(code) && !value.empty()) writer.add(code, value);
  };
  const Seconds left = remaining(query.now, binding.row().head().ends);
  const Seconds age = query.age_of(binding);
  if (is_wanted(option4::lease_time)) writer.add_u32(option4::lease_time, left);
  for (const auto& [code, eighths] :
       {std::pair{option4::renewal_time, 4U}, {option4::rebinding_time, 7U}}) {
    const uint64_t due = (uint64_t{left} + age) * eighths / 8;
    if (is_wanted(code) && left != infinite && due > age)
      writer.add_u32(code, static_cast<Seconds>(due - age));
  }
  if (is_wanted(option4::last_transaction)) writer.add_u32(option4::last_transaction, age);
  add_bytes(option4::vendor_class, binding.row().attribute(Attribute::vendor_class));
  add_bytes(option4::client_id, binding.row().attribute(Attribute::client_id));
  add_bytes(option4::relay_information, relay_information_of(binding.row()));
}

void add_active(Writer4& writer, const Query& query, const Found4& found) {
  const ChangeHead head = found.front()->row().head();
  writer.add_u32(
      option4::server_id,
      own_address_for(query.request, query.snapshot.topology->subnet_or_stray(head.address)));
  add_lease(writer, query, *found.front());
  if (found.size() == 1) return;
  Buffer addresses(4 * std::min<size_t>(found.size(), UINT8_MAX / 4));
  for (size_t i = 0; 4 * i < addresses.size(); ++i)
    store_be32(&addresses[4 * i], found[i]->leased().address.as_v4());
  writer.add(option4::associated_addresses, addresses);
}

void name_holder(uint8_t* header, const ChangeHead& lease) {
  store_be32(header + bootp::ciaddr, lease.address.as_v4());
  header[bootp::htype] = lease.mac ? 1 : 0;
  header[bootp::hlen] = lease.mac ? sizeof(Mac) : 0;
  store(header + bootp::chaddr, lease.mac);
}

Type4 outcome_of(const Query& query, const Found4& found) {
  if (!found.empty()) return Type4::lease_active;
  const Address asked = query.request.v4.ciaddr();
  return asked && query.snapshot.place({asked, 0}).is_managed() ? Type4::lease_unassigned
                                                                : Type4::lease_unknown;
}

}  // namespace

Verdict answer4(const Query& query) {
  const Request& request = query.request;
  const std::optional<Found4> found = look_up(query);
  if (!request.v4.giaddr() || !found) return Drop::bad_leasequery;  // RFC 4388 §6.4.3

  // Without its options, so that the query's own option 82 is not echoed beside the lease's.
  ParsedMessage4 fixed_part;
  fixed_part.parse(request.datagram().payload.first(bootp::cookie));
  const Interface& interface = request.attachment->interface;
  uint8_t* const header = query.out + payload_offset(Family::v4, interface.vlan);
  TemplateDraft draft;
  Writer4 writer(draft, payload_limit(Family::v4, 0), fixed_part);
  const auto type = static_cast<uint8_t>(outcome_of(query, *found));
  writer.add_u8(option4::message_type, type);
  if (!found->empty()) add_active(writer, query, *found);
  const size_t size = writer.finish().fill(header, Sources(fixed_part.header()));
  copy_fixed_fields(header, fixed_part);
  store_be32(header + bootp::ciaddr, request.v4.ciaddr().as_v4());
  if (!found->empty()) name_holder(header, found->front()->row().head());

  const PacketHeaders headers{
      {request.unicast ? request.datagram().to.address : request.attachment->address4,
       interface.mac, udp_port::server4},
      {request.v4.giaddr(), request.datagram().from.mac, udp_port::server4},
      interface.vlan,
      interface.checksum_offload};
  Verdict verdict;
  verdict.frame_size = static_cast<uint16_t>(finish_datagram(query.out, headers, size));
  verdict.reply_type = type;
  return verdict;
}

}  // namespace leasehold::services
