#include "dataplane/leases/takeover.h"

namespace leasehold {
namespace {

void record_takeover(Ledger& ledger, const Slot& lease, Event event) {
  ChangeWriter change(
      ledger.outbox().end(),
      {.address = lease.address,
       .ends = lease.ends,
       .config_version = ledger.snapshot().version,
       .mac = lease.mac,
       .flags = static_cast<uint16_t>((lease.flags & ~row_contents) | change_flag::partial),
       .event = event,
       .state = lease.use == Use::draining ? State::draining : State::active,
       .prefix_length = lease.prefix_length});
  ledger.outbox().commit(change);
}

void replace_slot(Ledger& ledger, Slot* former, const Slot& imported) {
  if (former != nullptr) {
    if (former->use == Use::observed && imported.is_lease() && former->mac == imported.mac)
      ledger.reports().add({imported.address, imported.mac, imported.mac, Report::Kind::explained});
    ledger.table().erase(*former);
  }
  ledger.load(imported);
}

}  // namespace

[[gnu::cold, gnu::noinline]] void take_over(Ledger& ledger, const Slot& imported) {
  Slot* former = ledger.table().find(imported.address);
  if (!imported.lengthens_lease) return replace_slot(ledger, former, imported);
  if (former != nullptr && former->use == Use::declined) return;
  if (former == nullptr || !former->is_lease()) {  // it has ended since control looked
    Slot revived = imported;
    revived.flags &= ~change_flag::shortened;
    replace_slot(ledger, former, revived);
    record_takeover(ledger, revived, Event::granted);
  } else if (former->ends < imported.ends) {
    former->flags &= ~change_flag::shortened;
    ledger.table().set_use(*former, former->use, imported.ends);
    record_takeover(ledger, *former, Event::renewed);
  }
}

}  // namespace leasehold
