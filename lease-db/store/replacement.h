#pragma once

#include "lease-db/store/journal.h"
#include "lease-db/store/rows.h"

namespace leasehold::db {

// The transaction of Store::replace. `log` must make every record of the log a stale one.
void replace(const Schema& schema, const Rows& rows, const Journal& journal,
             const Store::Origin& origin, const LogState& log,
             const std::function<void(const Store::Filling&)>& fill);

}  // namespace leasehold::db
