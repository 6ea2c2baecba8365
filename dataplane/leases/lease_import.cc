#include "dataplane/leases/lease_import.h"

namespace leasehold {
namespace {

void record_takeover(LeaseManager& lease_manager, const Slot& lease, Event event) {
  ChangeWriter change(
      lease_manager.change_queue().end(),
      {.address = lease.address,
       .ends = lease.ends,
       .config_version = lease_manager.snapshot().version,
       .mac = lease.mac,
       .flags = static_cast<uint16_t>((lease.flags & ~row_contents) | change_flag::partial),
       .event = event,
       .state = lease.use == Use::draining ? State::draining : State::active,
       .prefix_length = lease.prefix_length});
  lease_manager.change_queue().commit(change);
}

void replace_slot(LeaseManager& lease_manager, Slot* former, const Slot& imported) {
  if (former != nullptr) {
    if (former->use == Use::observed && imported.is_lease() && former->mac == imported.mac)
      lease_manager.reports().add(
          {imported.address, imported.mac, imported.mac, NeighbourReport::Kind::explained});
    lease_manager.table().erase(*former);
  }
  lease_manager.load(imported);
}

}  // namespace

[[gnu::cold, gnu::noinline]] void import_lease(LeaseManager& lease_manager, const Slot& imported) {
  Slot* former = lease_manager.table().find(imported.address);
  if (!imported.lengthens_lease) return replace_slot(lease_manager, former, imported);
  if (former != nullptr && former->use == Use::declined) return;
  if (former == nullptr || !former->is_lease()) {  // it has ended since control looked
    Slot revived = imported;
    revived.flags &= ~change_flag::shortened;
    replace_slot(lease_manager, former, revived);
    record_takeover(lease_manager, revived, Event::granted);
  } else if (former->ends < imported.ends) {
    former->flags &= ~change_flag::shortened;
    lease_manager.table().set_use(*former, former->use, imported.ends);
    record_takeover(lease_manager, *former, Event::renewed);
  }
}

}  // namespace leasehold
