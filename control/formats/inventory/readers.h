#pragma once

#include "base/error.h"
#include "control/formats/inventory/inventory.h"

namespace leasehold::formats::inventory {

// These throw Error.
Inventory read_csv_hosts(std::string_view text, const std::string& file_name);
Inventory read_json_hosts(std::string_view text, const std::string& file_name);

}  // namespace leasehold::formats::inventory
