#pragma once

#include <string_view>

namespace leasehold {

// The simulator must prove that it would notice a bug. So a second build of it plants one at a
// named point: the point is true there if $PLANTED_BUG names it. In every other build it is false
// at compile time.
#ifdef LEASEHOLD_FAULT_POINTS
bool fault_point(std::string_view name);
#else
constexpr bool fault_point(std::string_view /*name*/) { return false; }
#endif

}  // namespace leasehold
