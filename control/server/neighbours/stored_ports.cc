#include "control/server/neighbours/stored_ports.h"

#include "dataplane/leases/client.h"
#include "dataplane/snapshot/snapshot.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

template <class Visitor>
void with_row(const Store& store, Address address, Visitor visit) {
  store.scan_rows(Range{address, address}, [&](Seq, Change row) {
    visit(row);
    return false;
  });
}

uint64_t port_of(const Store& store, Address leased) {
  PortDigests port;
  with_row(store, leased, [&](Change row) {
    port =
        PortDigests::of(row.attribute(Attribute::circuit_id), row.attribute(Attribute::remote_id));
  });
  return port.both();
}

// RFC 3046 §2. The store keeps no other sub-options.
Buffer option82_of(Bytes circuit_id, Bytes remote_id) {
  Buffer option;
  for (const auto& [code, value] : {std::pair{1, circuit_id}, {2, remote_id}}) {
    if (value.empty()) continue;
    option.push_back(static_cast<uint8_t>(code));
    option.push_back(static_cast<uint8_t>(value.size()));
    std::ranges::copy(value, std::back_inserter(option));
  }
  return option;
}

}  // namespace

bool is_at_holders_port(const Store& store, const NeighbourReport& report) {
  const auto& [must_match, digest, of_lease] = report.port;
  if (!must_match) return true;
  const uint64_t holders = port_of(store, report.address);
  return holders == 0 || holders == (of_lease ? port_of(store, of_lease) : digest);
}

NeighbourUpdate relay_data_of(const Store& store, const RelayPatterns& patterns, Address leased) {
  NeighbourUpdate update{.address = leased,
                         .kind = NeighbourUpdate::Kind::relay_data,
                         .summary = patterns.summarise({})};
  with_row(store, leased, [&](Change row) {
    const Bytes circuit_id = row.attribute(Attribute::circuit_id);
    const Bytes remote_id = row.attribute(Attribute::remote_id);
    const Address relay = relay_address(row.attribute(Attribute::relay));
    const AddressField field = field_of(relay);
    update.summary = patterns.summarise(
        {circuit_id, remote_id, relay ? field : Bytes(), option82_of(circuit_id, remote_id)});
  });
  return update;
}

}  // namespace leasehold::server
