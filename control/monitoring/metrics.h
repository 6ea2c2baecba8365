#pragma once

#include "control/api/http.h"
#include "control/monitoring/vitals.h"

namespace leasehold {

// For GET /metrics. Only a server that answers clients reports leases, pools and consumers, so a
// sum over a cluster counts each once.
api::Response metrics_response(const Vitals& vitals);

}  // namespace leasehold
