#include "control/server/leases/release.h"

#include <fmt/core.h>

#include "base/ranges.h"
#include "control/server/server.h"

namespace leasehold::server {
namespace {

using Target = EndLeases::Target;

// A client's ACK waits for every earlier change of its worker, so a command makes few.
constexpr size_t targets_per_command = 4096;

// The workers go on serving meanwhile, so a target says whose lease it means: perhaps nobody's.
std::vector<Target> targets_of(const Selected& found) {
  std::vector<Target> targets;
  targets.reserve(found.held.size() + found.observed.size());
  for (const Held& each : found.held)
    targets.push_back({each.address, each.state == State::declined ? broadcast_mac : each.mac});
  for (const Address address : found.observed) {
    if (!std::ranges::binary_search(found.held, address, {}, &Held::address))
      targets.push_back({address, broadcast_mac});
  }
  return targets;
}

// Leaves in `found` the leases that the task changed, and not those that ended some other way.
void carry_out(Selected& found, WorkerPool& workers, const Store& store,
               const std::function<Task(std::span<const Target>)>& task_for,
               bool (*is_its_change)(const ChangeHead&)) {
  const std::vector<Target> targets = targets_of(found);
  std::vector<Address> changed;
  for (std::span rest(targets); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), targets_per_command));
    rest = rest.subspan(some.size());
    const Seq before = store.head();
    workers.command([&](unsigned) { return task_for(some); });
    const bool is_whole = store.scan_events(before, [&](Seq, Stamp, Change change) {
      if (is_its_change(change.head())) changed.push_back(change.head().address);
      return true;
    });
    if (!is_whole) std::ranges::transform(some, std::back_inserter(changed), &Target::address);
  }
  sort_distinct(changed);
  found.keep_held(changed);
}

bool is_eviction(const ChangeHead& head) {
  return head.event == Event::draining && (head.flags & change_flag::evicted) != 0;
}

MoveResult plan_move(const ServerView& server, const Selection& selection) {
  MoveResult plan;
  plan.moved = select_held(server, selection, [&](const Held& each) {
    if (each.state == State::active) ++plan.active;
    if (each.state == State::draining && each.is_evicted) ++plan.moved_before;
    return each.state == State::draining && !each.is_evicted;
  });
  return plan;
}

[[noreturn]] void ask_to_confirm(const Selection& selection, size_t active) {
  throw ChangeRejected(
      {fmt::format("{} has {} active {}, whose machines may be running; see what would end with "
                   "--dry-run, and then "
                   "add --confirm (confirm=true in the API)",
                   object_of(selection), active, active == 1 ? "lease" : "leases")});
}

}  // namespace

// Observations go first: one that is made again in between then lacks only its mark, whereas a
// mark without its observation would never be forgotten.
Selected Server::release(const ReleaseRequest& request) {
  if (request.dry_run) return select_all(*this, request.selection);
  const auto admitted = admit_change();
  Selected found;
  between_changes([&] {
    workers_.await_changes();
    found = select_all(*this, request.selection);
    if (needs_confirmation(request.selection, found) && !request.is_confirmed)
      ask_to_confirm(request.selection, found.count(State::active));
    if (!found.observed.empty()) neighbours_.forget(found.observed);
    const auto end = [](auto targets) { return EndLeases{targets, Event::released}; };
    carry_out(found, workers_, store_, end, is_operators_release);
  });
  return found;
}

MoveResult Server::move(const MoveRequest& request) {
  if (request.dry_run) return plan_move(*this, request.selection);
  const auto admitted = admit_change();
  MoveResult result;
  between_changes([&] {
    workers_.await_changes();
    result = plan_move(*this, request.selection);
    const auto evict = [](auto targets) { return EvictLeases{targets}; };
    carry_out(result.moved, workers_, store_, evict, is_eviction);
  });
  return result;
}

}  // namespace leasehold::server
