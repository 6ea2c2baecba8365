#include "control/neighbours/occupants.h"

#include <fmt/chrono.h>

namespace leasehold {

void Occupants::check(const Host& host, Address address) {
  const Host* former = before_.by_address(address);
  if (!find_ || (former != nullptr && former->name == host.name)) return;
  const std::optional<Observation> seen = find_(address);
  if (!seen || after(seen->last_seen, forget_after_) <= clock_.now()) return;
  if (std::ranges::count(host.macs, seen->mac) != 0 || ++count_ > most_named) return;
  warnings_.push_back(fmt::format(
      "{} is reserved for host {}, but {} used it at {:%FT%TZ}; make sure that it has let go",
      to_string(address), host.name, seen->mac ? to_string(seen->mac) : "a machine of unknown MAC",
      fmt::gmtime(static_cast<std::time_t>(seen->last_seen - clock_.skew()))));
}

void Occupants::add_warnings_to(std::vector<std::string>& warnings) const {
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  if (count_ <= most_named) return;
  warnings.push_back(
      fmt::format("other machines use {} more of the reserved addresses; see "
                  "leasectl observed",
                  count_ - most_named));
}

}  // namespace leasehold
