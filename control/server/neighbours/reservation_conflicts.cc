#include "control/server/neighbours/reservation_conflicts.h"

#include <fmt/chrono.h>

#include "base/text.h"
#include "control/server/change_rejected.h"

namespace leasehold::server {

void ReservationConflicts::check(const Host& host, Address address) {
  const Host* former = before_.by_address(address);
  if (!find_ || (former != nullptr && former->name == host.name)) return;
  const std::optional<Observation> seen = find_(address);
  const bool is_relays = seen && seen->source == Observation::Source::relay;
  if (is_relays || topology_.is_own(address)) {
    if (errors_.size() == most_named) return;
    errors_.push_back(fmt::format(
        "address {} of host {} is {}", to_string(address), in_quotes(host.name),
        is_relays
            ? fmt::format(
                  "a relay's; give another, or run `leasectl release {}` if that relay is gone",
                  to_string(address))
            : "the server's own; give another"));
    return;
  }
  if (!seen || after(seen->last_seen, forget_after_) <= clock_.now()) return;
  if (std::ranges::count(host.macs, seen->mac) != 0 || ++count_ > most_named) return;
  warnings_.push_back(fmt::format(
      "{} is reserved for host {}, but {} used it at {:%FT%TZ}; make sure that it no longer uses "
      "the address",
      to_string(address), host.name, seen->mac ? to_string(seen->mac) : "a machine of unknown MAC",
      fmt::gmtime(static_cast<std::time_t>(seen->last_seen - clock_.skew()))));
}

void ReservationConflicts::finish(std::vector<std::string>& warnings) const {
  if (!errors_.empty()) throw ChangeRejected(errors_);
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  if (count_ <= most_named) return;
  warnings.push_back(
      fmt::format("other machines use {} more of the reserved addresses; see "
                  "leasectl observed",
                  count_ - most_named));
}

}  // namespace leasehold::server
