#pragma once

#include "control/config/config.h"
#include "control/config/option_table.h"
#include "control/config/table.h"
#include "dataplane/snapshot/option_set.h"

// From an `options` table to values as they go on the wire.

namespace leasehold::config {

// The `options` of a subnet or pool, in the order of their codes.
std::vector<Option> read_options(ConfigTable& owner, Family family);
// Those of the server or a host, which serve both families. `options` may be null.
FamilyOptions read_options(const Node* options, Diagnostics& diagnostics);

// Throws a ConfigError.
Buffer encode_option(Family family, OptionType type, const Node& value, Diagnostics& diagnostics);

// Reads `entry`, which is a bare value or { type, value, always }. `type` is the standard one.
Option read_option(Family family, uint16_t code, std::optional<OptionType> type, const Node& entry,
                   Diagnostics& diagnostics);

// Adds those of `outer` whose codes `options` lacks.
void inherit(std::vector<Option>& options, std::span<const Option> outer);

}  // namespace leasehold::config
