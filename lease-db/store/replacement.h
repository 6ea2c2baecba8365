#pragma once

#include "lease-db/store/rows.h"

namespace leasehold::db {

// See Store::replace.
bool replace(const Schema& schema, const Rows& rows, const Store::Origin& origin,
             const std::function<void(const Store::Filling&)>& fill);

}  // namespace leasehold::db
