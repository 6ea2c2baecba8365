#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/json.h"
#include "base/text_file.h"

// Lists of machines, as NetBox, spreadsheets and `leasectl --json hosts` write them.

namespace leasehold::formats::inventory {

inline constexpr TextFileKind inventory_file{"a CSV or JSON file", size_t{512} << 20,
                                             "larger than 512 MiB; export fewer columns"};

// What the file says about one machine, in all of its rows.
struct InventoryHost {
  std::string name;
  std::string place;                     // of its first row, as an error begins
  std::optional<std::vector<Mac>> macs;  // unset if the file does not tell
  std::vector<Address> addresses;
  // Whether `addresses` are all that it has in that family.
  bool tells_v4 = false;
  bool tells_v6 = false;
  Json settings = Json::object();  // other keys of a host, as a merge patch

  // Whether a server could recognise the machine by what is here.
  bool is_identified() const;
  // The merge patch (RFC 7396) for a host that has the `reserved` addresses now.
  Json update(std::span<const Address> reserved) const;
};

struct Inventory {
  std::vector<InventoryHost> hosts;  // in the file's order; never empty
  std::vector<std::string> notes;    // what was passed over, each beginning with the place
  bool may_be_cut_short = false;     // nothing shows that the last row is whole
};

// `text` is CSV or JSON, as read_text_file() gives it. Throws an Error with a line for each fault.
Inventory read_inventory(std::string_view text, std::string_view file_name);

}  // namespace leasehold::formats::inventory
