#pragma once

#include <functional>

#include "control/api/process.h"

namespace leasehold::server {
struct Decision;
}  // namespace leasehold::server

namespace leasehold::api {

// The entries of /v1/refused whose latest request is one that `is_wanted`.
Json refused_among(const ServerView& server,
                   const std::function<bool(const server::Decision&)>& is_wanted);

}  // namespace leasehold::api
