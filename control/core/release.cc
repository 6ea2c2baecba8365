#include "control/core/release.h"

#include <fmt/core.h>

#include <set>

#include "control/core/core.h"

namespace leasehold {
namespace {

void take_back(Crew& crew, std::span<const TakeBack::Target> targets) {
  crew.order([&](unsigned) { return TakeBack{targets, Event::released}; });
}

// The workers go on serving meanwhile, so a target says whose lease it means: perhaps nobody's.
TakeBack::Target target_of(const Holding& holding) {
  if (const auto row = holding.row(); row && row->head().is_lease())
    return {holding.address, row->head().mac};
  return {holding.address, broadcast_mac};
}

void drop_what_is_over(std::vector<Holding>& holdings) {
  for (Holding& holding : holdings) {
    if (!holding.is_held()) holding.stored_row.clear();
  }
  std::erase_if(holdings, [](const Holding& each) { return !each.row() && !each.observation; });
}

// Leaves out the leases that ended some other way while the order was under way.
void keep_released(std::vector<Holding>& holdings, const Store& store, Seq after) {
  std::set<Address> released;
  const bool is_whole = store.scan_events(after, [&](Seq, Stamp, Change change) {
    if (is_operators_release(change.head())) released.insert(change.head().address);
    return true;
  });
  for (Holding& holding : holdings) {
    if (is_whole && !released.contains(holding.address)) holding.stored_row.clear();
  }
  drop_what_is_over(holdings);
}

// Observations go first: one that is made again in between then lacks only its mark, whereas a
// mark without its observation would never be forgotten.
void end(Core& core, std::vector<Holding>& holdings) {
  std::vector<Address> observed;
  std::vector<TakeBack::Target> targets;
  for (const Holding& holding : holdings) {
    if (holding.observation) observed.push_back(holding.address);
    targets.push_back(target_of(holding));
  }
  if (!observed.empty()) core.watch.forget(observed);
  const Seq before = core.store.head();
  take_back(core.crew, targets);
  keep_released(holdings, core.store, before);
}

}  // namespace

std::vector<Holding> preview_release(const Core& core, const Subject& subject) {
  const auto edition = core.configurator.edition();
  const Selector selector(subject, edition->snapshot);
  std::vector<Holding> holdings = holdings_of(core, selector);
  drop_what_is_over(holdings);
  const auto* name = std::get_if<std::string>(&subject);
  if (name != nullptr && selector.host() == nullptr && holdings.empty()) {
    throw Refused({fmt::format(
        "there is no host \"{}\", and no lease under that name; `leasectl hosts` lists the hosts",
        to_printable(bytes_of(*name)))});
  }
  return holdings;
}

std::vector<Holding> release(Core& core, const Subject& subject) {
  std::vector<Holding> holdings;
  core.configurator.between_changes([&] {
    take_back(core.crew, {});  // now the store has every lease that was granted before the call
    holdings = preview_release(core, subject);
    if (!holdings.empty()) end(core, holdings);
  });
  return holdings;
}

}  // namespace leasehold
