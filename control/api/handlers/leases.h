#pragma once

#include <functional>

#include "control/api/process.h"

namespace leasehold::api {

// All that a listing of leases reads.
struct LeaseSource {
  const Store& store;
  int64_t skew_s;  // the lease clock minus the wall clock
  std::function<std::optional<Prefix>(Address)> subnet_of;
  // Sorted ranges that hold every row with the key.
  std::function<std::vector<Range>(server::IndexKey)> rows_with;
};

// {"leases": [...], "next": ...} in address order. `next` is the `after` of the following page, or
// null on the last.
HttpResponse list_leases(const LeaseSource& source, const HttpRequest& request);

}  // namespace leasehold::api
