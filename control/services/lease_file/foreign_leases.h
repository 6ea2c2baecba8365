#pragma once

#include <string>

namespace leasehold {
class Clock;
class Store;
}  // namespace leasehold

namespace leasehold::services {

// Copies a lease file aside, for `import-leases`, if it has leases that did not come from this
// store. Throws Error if it should and cannot.
void keep_leases_of_another(const std::string& path, const Store& store, const Clock& clock);

}  // namespace leasehold::services
