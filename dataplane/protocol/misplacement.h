#pragma once

#include "dataplane/protocol/request.h"

namespace leasehold {

// How a request disagrees with where its host belongs.
enum class Misplacement : uint8_t { none, link, port };

// For a request whose link is known. It is only reported, and changes no answer.
Misplacement misplacement_of(const Request& request);

}  // namespace leasehold
