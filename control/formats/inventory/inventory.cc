#include "control/formats/inventory/inventory.h"

#include "base/text.h"
#include "control/formats/inventory/readers.h"

namespace leasehold::formats::inventory {

bool InventoryHost::is_identified() const {
  const auto is_set = [&](const char* key) {
    return settings.contains(key) && !settings[key].empty();
  };
  constexpr const char* identities[] = {"client-ids",  "uuids",     "circuit-id",
                                        "circuit-ids", "remote-id", "switch-ports"};
  return (macs && !macs->empty()) || std::ranges::any_of(identities, is_set);
}

Json InventoryHost::update(std::span<const Address> reserved) const {
  Json patch{{"name", name}};
  if (macs) {
    Json& list = patch["macs"] = Json::array();
    for (const Mac mac : *macs) list.push_back(to_string(mac));
  }
  if (tells_v4 || tells_v6) {
    Json& list = patch["addresses"] = Json::array();
    const auto keep = [&](Family family) {
      for (const Address address : reserved) {
        if (address.family() == family) list.push_back(to_string(address));
      }
    };
    if (!tells_v4) keep(Family::v4);
    for (const Address address : addresses) list.push_back(to_string(address));
    if (!tells_v6) keep(Family::v6);
  }
  patch.update(settings);
  return patch;
}

Inventory read_inventory(std::string_view text, std::string_view file_name) {
  const std::string name(file_name);
  if (text.starts_with("PK\3\4") || text.starts_with("\xd0\xcf\x11\xe0"))
    throw Error(name + ": this is a workbook; save its sheet as CSV");
  refuse_zero_bytes(text, name);
  const std::string_view start = trimmed(text);
  if (start.empty()) throw Error(name + ": the file is empty; check what wrote it");
  if (start.starts_with("```"))
    throw Error(name + ": the text is in a Markdown block; remove the lines with ```");
  constexpr std::string_view json_starts[] = {"{", "[", "//", "/*"};
  const auto is_start = [&](std::string_view each) { return start.starts_with(each); };
  return std::ranges::any_of(json_starts, is_start) ? read_json_hosts(text, name)
                                                    : read_csv_hosts(text, name);
}

}  // namespace leasehold::formats::inventory
