#pragma once

#include "control/api/router.h"
#include "lease-db/store.h"

namespace leasehold::api {

// These are called on the API's threads, several at once.
using ClockSkew = std::function<int64_t()>;  // the lease clock minus the wall clock, in seconds
using SubnetOf = std::function<std::optional<Prefix>(Address)>;
using SubnetsInForce = std::function<SubnetOf()>;  // once for each request
// Sorted ranges that hold every row of a MAC or, if that is none, of a host.
using RowFinder = std::function<std::vector<Range>(std::optional<Mac>, std::string_view host)>;

// GET /v1/leases?mac=&host=&subnet=&state=&after=&limit=
//
// Answers {"leases": [...], "next": ...} in address order. `next` is the `after` of the following
// page, or null on the last.
void add_leases_route(Router& router, const Store& store, ClockSkew skew, SubnetsInForce subnets,
                      RowFinder find_rows);

}  // namespace leasehold::api
