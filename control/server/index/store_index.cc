#include "control/server/index/store_index.h"

#include <utility>

#include "base/error.h"
#include "lease-db/store.h"

namespace leasehold::server {
namespace {

constexpr uint64_t max_events_in_a_quiet_step = 10'000;

}  // namespace

// The first step only looks, since a server that has just started has better things to do.
void StoreIndex::step() {
  if (has_failed_) return;
  try {
    const Seq head = store_.head();
    const std::optional<Seq> before = std::exchange(head_at_last_step_, head);
    if (!before || head - *before > max_events_in_a_quiet_step) return;
    rows.catch_up();
    journal.catch_up();
  } catch (const Error&) {
    has_failed_ = true;  // no reason to stop serving; the next question tries again and tells why
  }
}

}  // namespace leasehold::server
