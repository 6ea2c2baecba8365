#pragma once

#include <optional>
#include <string_view>

#include "control/api/process.h"

namespace leasehold::api {

// None if the node answers clients and can store, or is a standby that could take over. The causes
// are fixed texts, since anybody who can reach the API's port may read them.
std::optional<std::string_view> why_unready(Process& process);

}  // namespace leasehold::api
