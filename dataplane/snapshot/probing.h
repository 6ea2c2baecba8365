#pragma once

#include <cstdint>

namespace leasehold {

// When a pool probes an address that nothing speaks against.
enum class Probing : uint8_t { while_holders_are_unknown, always, never };

}  // namespace leasehold
