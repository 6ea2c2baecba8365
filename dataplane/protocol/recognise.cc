#include "dataplane/protocol/recognise.h"

#include "dataplane/leases/holder_check.h"
#include "dataplane/protocol/boot.h"
#include "dataplane/protocol/grace.h"

namespace leasehold {
namespace {

constexpr size_t uuid_size = 16;

// RFC 4578 §2.3, RFC 6355 §4.
Bytes uuid_of(const Request& request) {
  const Bytes value = request.family() == Family::v4 ? request.v4.option(option4::machine_id)
                                                     : request.client.identifier;
  const bool is_uuid = request.family() == Family::v4
                           ? value.size() == 1 + uuid_size && value[0] == 0
                           : value.size() == 2 + uuid_size && load_be16(value.data()) == 4;
  return is_uuid ? value.last(uuid_size) : Bytes();
}

const Host* host_by_identity(const HostIndex& hosts, const Request& request) {
  constexpr size_t guid_size = 8;
  const Client& client = request.client;
  if (const Host* host = hosts.by_client_id(client.id)) return host;
  // An InfiniBand client-id ends with the port's GUID; what precedes it differs by boot stage.
  if (request.family() == Family::v4 && request.v4.htype() == bootp::infiniband &&
      client.identifier.size() > guid_size) {
    if (const Host* host = hosts.by_client_id(digest(client.identifier.last(guid_size))))
      return host;
  }
  const Bytes uuid = uuid_of(request);
  return uuid.empty() ? nullptr : hosts.by_uuid(uuid);
}

bool asks_for_any_address(const Request& request) {
  if (request.family() == Family::v6) return request.v6.type() == Type6::solicit;
  return request.v4.type() == Type4::discover || request.v4.type() == Type4::bootp;
}

// None for what is no DHCPv4 client's message about its own address.
Address own_address_of(const Request& request) {
  const bool may_have_one = request.family() == Family::v4 && request.v4.type() != Type4::discover;
  return may_have_one ? request.v4.usable_ciaddr() : Address();
}

// An operating system sends no UUID, and a unicast renewal names no switch port (RFC 3046 §2.2).
// The machine is then the host that it last had a lease as. A renewal goes by the lease that it
// renews, since a machine that has moved to another link still has its old one.
const Host* remembered_host(const Snapshot& snapshot, const LeaseTable& table,
                            const Request& request) {
  const Client& client = request.client;
  const Address renewed = own_address_of(request);
  // A DUID-UUID that an operating system sends need not be the machine's.
  const bool names_uuid = client.boot.is_firmware() && !uuid_of(request).empty();
  const bool names_port = client.layout->names_port;
  const Host* found = nullptr;
  table.for_each_of_client(client.index_key, [&](const Slot& slot) {
    if (slot.host == 0 || (renewed && slot.address != renewed)) return;
    const Host* host = snapshot.hosts->by_id(slot.host);
    if (host == nullptr) return;
    if ((!host->uuids.empty() && !names_uuid) || (!host->ports.empty() && !names_port))
      found = host;
  });
  return found;
}

Drop recognise_by_other_selectors(LeaseManager& lease_manager, Request& request) {
  const Snapshot& snapshot = lease_manager.snapshot();
  Client& client = request.client;
  if ((client.host = host_by_identity(*snapshot.hosts, request)) != nullptr) return Drop::none;
  if (const Host* host = snapshot.host_at(client.port(), request.origin, *request.link)) {
    const auto holder =
        HolderCheck(lease_manager, client, *request.link)
            .of_port(*host, request.family(), asks_for_any_address(request), request.subject);
    if (holder == HolderCheck::Holder::awaited) return Drop::probing;
    if (holder == HolderCheck::Holder::gone) client.host = host;
  } else {
    client.host = remembered_host(snapshot, lease_manager.table(), request);
  }
  if (client.host == nullptr) client.host = snapshot.hosts->by_pattern(client.mac);
  return Drop::none;
}

std::optional<Bytes> unless_empty(Bytes value) {
  return value.empty() ? std::nullopt : std::optional(value);
}

std::optional<Bytes> value_of(const Request& request, Field field) {
  const Client& client = request.client;
  const bool v4 = request.family() == Family::v4;
  switch (field.kind) {
    case Field::Kind::mac:
      return client.mac ? std::optional<Bytes>(client.mac.octets) : std::nullopt;
    case Field::Kind::circuit_id: return unless_empty(client.circuit_id());
    case Field::Kind::remote_id: return unless_empty(client.remote_id());
    case Field::Kind::relay:
    case Field::Kind::subnet: return std::nullopt;
    case Field::Kind::vendor_class:
    case Field::Kind::user_class:
    case Field::Kind::architecture:
      return v4 ? shared_field(request.v4, field) : shared_field(request.v6, field);
    case Field::Kind::option4: {
      const auto code = static_cast<uint8_t>(field.code);
      return v4 && request.v4.has(code) ? std::optional(request.v4.option(code)) : std::nullopt;
    }
    case Field::Kind::option6: return v4 ? std::nullopt : request.v6.find(field.code);
  }
  return std::nullopt;
}

// The lease whose relay's data stand in for those that the request lacks, or null.
const Slot* lease_behind_relay(const LeaseManager& lease_manager, const Request& request) {
  if (request.origin || request.topology->relay_patterns.empty()) return nullptr;
  const Address own = own_address_of(request);
  if (!own || request.v4.type() == Type4::release) return nullptr;
  const Slot* slot = lease_manager.table().find(own, request.client.index_key);
  const bool may_go_on =
      slot != nullptr && (slot->is_lease() || (slot->is_unused() && slot->has_expired));
  return may_go_on && slot->has(row_has_relay_data) ? slot : nullptr;
}

Drop add_own_classes(LeaseManager& lease_manager, Request& request) {
  const RelayPatterns& patterns = request.topology->relay_patterns;
  const Slot* lease = lease_behind_relay(lease_manager, request);
  if (lease != nullptr && !patterns.is_current(lease->iaids.relay_summary())) {
    const uint64_t question = ProbeCache::key(ProbeCache::Topic::relay_data, lease->address);
    if (lease_manager.questions().should_ask(question, lease_manager.now()))
      lease_manager.reports().add(
          {lease->address, {}, {}, NeighbourReport::Kind::wants_relay_data});
    return Drop::fetching_relay_data;
  }
  const AddressField relay = field_of(request.origin);
  const AddressField subnet = field_of(*request.link, request.family());
  const auto own_or_remembered = [&](Field field) -> std::optional<Bytes> {
    if (field.kind == Field::Kind::subnet) return subnet;
    if (field.kind == Field::Kind::relay && request.origin) return relay;
    const std::optional<Bytes> own = value_of(request, field);
    return own || lease == nullptr ? own : patterns.stand_in(lease->iaids.relay_summary(), field);
  };
  request.own_classes.assign(request.layout->classes);
  request.topology->classes_by_client.match(own_or_remembered, request.own_classes);
  request.client.classes = &request.own_classes;
  return Drop::none;
}

// RFC 5970 §3.3: of several, the first that there is a file for.
void choose_architecture(Request& request) {
  const Bytes listed = value_of(request, {Field::Kind::architecture}).value_or(Bytes());
  if (listed.size() < 4) return;
  for (size_t at = 0; at + 2 <= listed.size(); at += 2) {
    request.client.boot.architecture = load_be16(&listed[at]);
    if (!BootFile(request, *request.subnet).empty()) return;
  }
  request.client.boot = request.layout->boot;
}

bool is_ignored(const Host* host) { return host != nullptr && host->ignored; }

[[gnu::flatten, gnu::noinline]] Drop recognise_fully(LeaseManager& lease_manager,
                                                     Request& request) {
  if (request.client.host == nullptr && lease_manager.snapshot().hosts->has_other_selectors()) {
    if (const Drop drop = recognise_by_other_selectors(lease_manager, request); failed(drop))
      return drop;
  }
  if (is_ignored(request.client.host)) return Drop::ignored;
  if (lease_manager.snapshot().is_in_grace() && needs_agreement(request)) return Drop::no_quorum;
  if (!request.layout->has_all_classes) {
    if (const Drop drop = add_own_classes(lease_manager, request); failed(drop)) return drop;
  }
  if (request.client.classes->is_ignored()) return Drop::ignored;
  if (request.client.classes->has_overflowed()) return Drop::too_many_classes;
  if (request.tagged != nullptr && RuleMatches::overflow(request)) return Drop::too_many_tag_sets;
  choose_architecture(request);
  return Drop::none;
}

}  // namespace

void recognise_by_mac(const Snapshot& snapshot, Request& request) {
  request.client.host = snapshot.hosts->by_mac(request.client.mac);
}

Drop recognise(LeaseManager& lease_manager, Request& request) {
  request.client.classes = &request.layout->classes;
  if (!request.layout->is_recognised) [[unlikely]]
    return recognise_fully(lease_manager, request);
  if (is_ignored(request.client.host)) [[unlikely]]
    return Drop::ignored;
  return Drop::none;
}

// A switch may add option 82 to a unicast renewal too, but that still lacks the relay.
[[gnu::noinline]] void remember_relay_data(const Request& request, Slot& lease) {
  const RelayPatterns& patterns = request.topology->relay_patterns;
  if (patterns.empty() || (!request.origin && own_address_of(request))) return;
  const AddressField relay = field_of(request.origin);
  lease.iaids.set_relay_summary(patterns.summarise(
      {request.client.circuit_id(), request.client.remote_id(), request.origin ? relay : Bytes(),
       request.v4.option(option4::relay_information)}));
}

}  // namespace leasehold
