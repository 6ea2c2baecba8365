#pragma once

#include <span>
#include <string>
#include <vector>

namespace leasehold::formats::inventory {

// What an inventory's columns mean, as their titles tell. The keys of a JSON item are titles too.
struct InventoryHeader {
  enum class Meaning : uint8_t {
    unused,
    name,
    interface,
    management_only,
    source,  // of `leasectl --json hosts`
    macs,
    address,    // of either family
    addresses,  // all that the host has, of both
    v4_address,
    v6_address,
    bmc_address,
    label,
    labels,  // "rack=r7,role=gpu"
    boot,
    text_setting,
    list_setting,
    flag_setting,
  };
  struct Column {
    std::string title;
    Meaning meaning = Meaning::unused;
    std::string key;  // of a label or a setting
  };

  explicit InventoryHeader(std::span<const std::string> titles);

  bool has(Meaning meaning) const;
  // There is a column that names the machine, and another that tells something about it.
  bool is_usable() const;

  std::vector<Column> columns;
  // The rows are addresses or MACs, of which some may be assigned to no machine.
  bool has_unassigned_rows = false;
  // There are the columns Device and Name, and no other to show that Name is the interface's.
  bool is_name_in_doubt = false;
};

}  // namespace leasehold::formats::inventory
