// The CSV and JSON of `leasectl host import`.

#include <set>

#include "base/error.h"
#include "control/formats/inventory/inventory.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {

void run(Bytes input) {
  formats::inventory::Inventory inventory;
  try {
    inventory = formats::inventory::read_inventory(text_of(input), "fuzz");
  } catch (const Error& error) {
    return require(std::string_view(error.what()).starts_with("fuzz:"));
  }
  require(!inventory.hosts.empty());
  std::set<std::string> names;
  for (const formats::inventory::InventoryHost& host : inventory.hosts) {
    require(!host.name.empty() && names.insert(host.name).second);
    // The server gets the very text that the file has.
    const Json update = host.update({});
    require(update.at("name") == host.name && Json::parse(to_text(update)) == update);
  }
}

std::vector<Buffer> seeds() {
  std::vector<Buffer> all;
  for (const std::string_view text :
       {"sep=;\nName;MAC 1;IPv6;Rack;Labels;Boot;UUID\nn1;5254.0013.2c8d;fd00::5/64;\"7, "
        "b\";a=b;-;\n",
        "Name,Device,Management Only,IP Addresses\neth0,n1,False,\"10.0.0.5/24, fd00::5\"\n",
        R"({"count": 1, "next": null, "results": [{"address": "10.0.0.5/24", "assigned_object":
               {"name": "eth0", "device": {"id": 1, "name": "n1"}}, "custom_fields": {"mac": null}}]})",
        R"({"data": {"device_list": [{"name": "n1", "labels": {"a": "b"}, "interfaces":
               [{"name": "eth0", "mac_addresses": [{"mac_address": "52:54:00:13:2C:8D"}]}]}]}})"})
    all.emplace_back(text.begin(), text.end());
  return all;
}

}  // namespace leasehold::fuzz
