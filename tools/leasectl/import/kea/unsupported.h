#pragma once

#include "control/formats/kea/json.h"
#include "tools/leasectl/import/notes.h"

namespace leasehold::importer::kea {

using formats::KeaJson;

// Notes the members of `map` that are not among `known`, nor comments.
void note_others(const KeaJson& map, std::string_view known, Notes& notes);

}  // namespace leasehold::importer::kea
