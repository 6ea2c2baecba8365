#pragma once

#include <functional>
#include <string>

#include "base/json.h"

namespace leasehold::formats::inventory {

// Visits each item of a list, or of a page such as {"count": 2, "results": [...]}, or the lone
// object that is neither. Several of these may follow each other. Only one item is in memory at a
// time. Throws Error, also after the last item if pages are missing.
void for_each_json_item(std::string_view text, const std::string& file_name,
                        const std::function<void(const Json&)>& visit);

}  // namespace leasehold::formats::inventory
