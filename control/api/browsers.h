#pragma once

#include "control/api/http.h"

namespace leasehold::api {

// The Unix socket takes no token, and once it is forwarded to a workstation, any site that is open
// in a browser there can send to it. Throws HttpError for what such a site may have sent.
void refuse_foreign_sites(const Request& request);

}  // namespace leasehold::api
