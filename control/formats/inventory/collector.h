#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "control/formats/inventory/header.h"
#include "control/formats/inventory/inventory.h"

namespace leasehold::formats::inventory {

// Makes hosts of an inventory's rows. Those with one name are the interfaces of one machine.
class HostCollector {
 public:
  struct Row {
    std::string place;
    std::span<const std::string> cells;  // one for each column
    Json settings = Json::object();      // keys of a host, which are taken as they are
    std::string machine_id;              // if the file has one, to tell namesakes apart
  };

  explicit HostCollector(std::string file_name) : file_name_(std::move(file_name)) {}

  void add(const InventoryHeader& header, const Row& row);
  // Notes a fault and goes on, so that one run finds them all. Throws Error at too many.
  void refuse(const std::string& place, std::string_view fault);
  // Counts a row towards a note that says, as "rows without a name are left out", what was done.
  void note(const std::string& place, const std::string& what);

  // Throws Error if there was a fault, or no host.
  Inventory finish() &&;

 private:
  struct Machine {
    InventoryHost host;
    std::string id;
    bool has_address_column = false;  // one that is for either family
  };
  struct Note {
    std::string first_place;
    size_t rows = 0;
  };

  Machine& machine_of(const InventoryHeader& header, const Row& row, std::string_view given);
  void add_interface(Machine& machine, const InventoryHeader& header, const Row& row);
  void add_settings(InventoryHost& host, const InventoryHeader& header, const Row& row);
  Json label_value(std::string_view cell, const Row& row);
  void note_unused(const InventoryHeader& header, const Row& row);
  [[noreturn]] void fail() const;

  std::string file_name_;
  std::vector<Machine> machines_;
  std::unordered_map<std::string, size_t> by_name_;
  std::set<Family> families_;  // that the columns for either family have held
  std::set<std::string> unused_;
  std::map<std::string, Note> notes_;
  std::vector<std::string> faults_;
};

}  // namespace leasehold::formats::inventory
