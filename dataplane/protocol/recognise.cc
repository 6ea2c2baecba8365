#include "dataplane/protocol/recognise.h"

#include "dataplane/protocol/boot.h"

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

const Host* host_by_port(const HostIndex& hosts, const Client& client) {
  const uint64_t circuit = digest(client.circuit_id());
  const uint64_t remote = digest(client.remote_id());
  if (circuit == 0 && remote == 0) return nullptr;
  const Host* host = hosts.by_port(circuit, remote);
  if (host != nullptr || circuit == 0 || remote == 0) return host;
  host = hosts.by_port(circuit, 0);
  return host != nullptr ? host : hosts.by_port(0, remote);
}

// An operating system sends no UUID, and a unicast renewal names no switch port (RFC 3046 §2.2).
// The machine is then the host that it last had a lease as. A renewal goes by the lease that it
// renews, since a machine that has moved to another link still has its old one.
const Host* remembered_host(const Snapshot& snapshot, const LeaseTable& table,
                            const Request& request) {
  const Client& client = request.client;
  const Address renewed = request.family() == Family::v4 ? request.v4.ciaddr() : Address();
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

[[gnu::flatten, gnu::noinline]] const Host* host_by_other_selectors(const Snapshot& snapshot,
                                                                    const LeaseTable& table,
                                                                    const Request& request) {
  const HostIndex& hosts = *snapshot.hosts;
  const Host* host = host_by_identity(hosts, request);
  if (host == nullptr) host = host_by_port(hosts, request.client);
  if (host == nullptr) host = remembered_host(snapshot, table, request);
  return host != nullptr ? host : hosts.by_pattern(request.client.mac);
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

void add_own_classes(Request& request) {
  request.own_classes = request.layout->classes;
  request.topology->classes_by_client.match([&](Field field) { return value_of(request, field); },
                                            request.own_classes);
  request.client.classes = &request.own_classes;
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

[[gnu::flatten, gnu::noinline]] Drop recognise_kind(Request& request) {
  if (!request.layout->has_all_classes) add_own_classes(request);
  if (request.client.classes->is_ignored()) return Drop::ignored;
  choose_architecture(request);
  return Drop::none;
}

}  // namespace

void recognise_by_mac(const Snapshot& snapshot, Request& request) {
  request.client.host = snapshot.hosts->by_mac(request.client.mac);
}

Drop recognise(const Snapshot& snapshot, const LeaseTable& table, Request& request) {
  Client& client = request.client;
  if (client.host == nullptr && snapshot.hosts->has_other_selectors())
    client.host = host_by_other_selectors(snapshot, table, request);
  if (client.host != nullptr && client.host->ignored) [[unlikely]]
    return Drop::ignored;
  client.classes = &request.layout->classes;
  return request.layout->is_recognised ? Drop::none : recognise_kind(request);
}

}  // namespace leasehold
