#pragma once

#include "control/api/process.h"
#include "control/config/label_selector.h"

// What the routes that read hosts share with those that change them.

namespace leasehold::api {

// The path's. Throws an HttpError of 404.
const Host& named_host(const HostIndex& index, const HttpRequest& request);
std::optional<config::LabelSelector> selector_in(const HttpRequest& request);

}  // namespace leasehold::api
