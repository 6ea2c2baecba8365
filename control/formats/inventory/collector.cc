#include "control/formats/inventory/collector.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "control/config/size_limits.h"
#include "control/formats/inventory/cells.h"
#include "control/formats/text_cursor.h"

namespace leasehold::formats::inventory {
namespace {

using enum InventoryHeader::Meaning;

constexpr size_t max_faults = 100;
constexpr size_t max_unused_named = 1000;

std::string_view cell_for(InventoryHeader::Meaning meaning, const InventoryHeader& header,
                          const HostCollector::Row& row) {
  const auto column = std::ranges::find(header.columns, meaning, &InventoryHeader::Column::meaning);
  return column == header.columns.end() ? ""
                                        : bare_cell(row.cells[column - header.columns.begin()]);
}

bool is_for_addresses(InventoryHeader::Meaning meaning) {
  return meaning == address || meaning == addresses || meaning == v4_address ||
         meaning == v6_address;
}

bool has_mac_or_address(const InventoryHeader& header, const HostCollector::Row& row) {
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const InventoryHeader::Meaning meaning = header.columns[i].meaning;
    if ((meaning == macs || is_for_addresses(meaning)) && !items_in(row.cells[i]).empty())
      return true;
  }
  return false;
}

// An interface such as mgmt0 is taken for a BMC's unless the file says that it is none.
bool is_of_bmc(const InventoryHeader& header, const HostCollector::Row& row) {
  const std::string_view port = cell_for(interface, header, row);
  return names_bmc(port) ||
         flag_in(cell_for(management_only, header, row)).value_or(names_management_port(port));
}

void check_length(size_t items) {
  if (items < config::limits::items_of_a_host) return;
  throw Malformed(fmt::format("it has over {} MACs, addresses or labels; export fewer of them",
                              config::limits::items_of_a_host));
}

template <class List, class Item>
void add_once(List& list, const Item& item) {
  if (std::find(list.begin(), list.end(), item) != list.end()) return;
  check_length(list.size());
  list.push_back(item);
}

// So that the order of the columns makes no difference. Only the last may be out of place.
void put_v4_first(std::vector<Address>& list) {
  if (!list.back().is_v4()) return;
  const auto last = std::prev(list.end());
  std::rotate(std::find_if_not(list.begin(), last, std::mem_fn(&Address::is_v4)), last, list.end());
}

// A row that leaves a cell empty does not contradict another.
void agree_on(Json& table, const std::string& key, const Json& value) {
  check_length(table.size());
  Json& known = table[key];
  if (known.is_null()) known = value;
  if (value.is_null() || known == value) return;
  throw Malformed(fmt::format(
      "its {} is both {} and {}; make them agree, or give each machine a name of its own",
      in_quotes(key), to_text(known), to_text(value)));
}

void add_host_keys(Json& settings, const Json& keys) {
  for (const auto& [key, value] : keys.items()) {
    if (key != "labels") {
      agree_on(settings, key, value);
      continue;
    }
    for (const auto& each : value.items()) agree_on(settings[key], each.key(), each.value());
  }
}

void add_listed_labels(Json& settings, std::string_view cell) {
  for (const std::string_view pair : split(is_blank(cell) ? "" : cell, ",;\n")) {
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos)
      throw Malformed(in_quotes(pair) + " is not a label; write labels like rack=r7,role=gpu");
    agree_on(settings["labels"], text_in(trimmed(pair.substr(0, equals))),
             text_in(trimmed(pair.substr(equals + 1))));
  }
}

}  // namespace

void HostCollector::add(const InventoryHeader& header, const Row& row) {
  note_unused(header, row);
  const std::string_view given = cell_for(name, header, row);
  const std::string_view origin = cell_for(source, header, row);
  const bool is_nameless = is_blank(given);
  if (given == "Unnamed device" ||
      (is_nameless && (header.has_unassigned_rows || !has_mac_or_address(header, row))))
    return note(row.place, "rows that name no machine are left out");
  if (is_nameless)
    return refuse(row.place, "the row names no machine; write the name in each of its rows");
  if (origin == "file" || origin == "dnsmasq")
    return note(row.place, "hosts whose source is the configuration or dnsmasq are left out");
  try {
    Machine& machine = machine_of(header, row, given);
    if (is_of_bmc(header, row)) {
      note(row.place, "BMCs and management interfaces are left out");
    } else {
      add_interface(machine, header, row);
    }
    add_settings(machine.host, header, row);
  } catch (const Malformed& fault) {
    refuse(row.place, fmt::format("host {}: {}", in_quotes(given), fault.what()));
  }
}

HostCollector::Machine& HostCollector::machine_of(const InventoryHeader& header, const Row& row,
                                                  std::string_view given) {
  if (const std::string_view port = cell_for(interface, header, row);
      header.is_name_in_doubt && !looks_like_interface(port)) {
    throw Malformed(fmt::format(
        "{} may be the machine's name or an interface's; title its column Hostname or Interface",
        in_quotes(port)));
  }
  const auto [entry, is_new] = by_name_.try_emplace(text_in(given), machines_.size());
  if (is_new) machines_.push_back({{entry->first, row.place}, row.machine_id});
  if (machines_.size() > config::limits::hosts) {
    throw Error(fmt::format("{}: the file has over {} hosts; divide them among several servers",
                            row.place, config::limits::hosts));
  }
  Machine& machine = machines_[entry->second];
  if (machine.id != row.machine_id)
    throw Malformed("two machines have this name; rename one, or export one site at a time");
  if (!is_new && !header.has(interface))
    note(row.place, "rows that repeat a name are taken for more interfaces of that machine");
  return machine;
}

void HostCollector::add_interface(Machine& machine, const InventoryHeader& header, const Row& row) {
  InventoryHost& host = machine.host;
  const std::vector<Address> of_bmc = addresses_in(cell_for(bmc_address, header, row));
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const InventoryHeader::Meaning meaning = header.columns[i].meaning;
    if (meaning == macs) {
      if (!host.macs) host.macs.emplace();
      for (const Mac mac : macs_in(bare_cell(row.cells[i]))) add_once(*host.macs, mac);
    }
    if (!is_for_addresses(meaning)) continue;
    host.tells_v4 |= meaning == addresses || meaning == v4_address;
    host.tells_v6 |= meaning == addresses || meaning == v6_address;
    machine.has_address_column |= meaning == address;
    for (const Address each : addresses_in(bare_cell(row.cells[i]))) {
      if (std::ranges::count(of_bmc, each) != 0) {
        note(row.place, "addresses that are the machine's OOB IP too are left out");
        machine.has_address_column = false;
        continue;
      }
      add_once(host.addresses, each);
      if (meaning != addresses) put_v4_first(host.addresses);
      (each.is_v4() ? host.tells_v4 : host.tells_v6) = true;
      if (meaning == address) families_.insert(each.family());
    }
  }
}

void HostCollector::add_settings(InventoryHost& host, const InventoryHeader& header,
                                 const Row& row) {
  Json& settings = host.settings;
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const auto& [title, meaning, key] = header.columns[i];
    const std::string_view cell = bare_cell(row.cells[i]);
    switch (meaning) {
      case name:
        if (cell != host.name) throw Malformed("two columns name the machine; remove one of them");
        break;
      case label: agree_on(settings["labels"], text_in(key), label_value(cell, row)); break;
      case labels: add_listed_labels(settings, cell); break;
      case boot:  // An empty cell must not send an installed machine back to its installer.
        if (!is_blank(cell)) agree_on(settings, key, text_in(cell));
        break;
      case text_setting:
        agree_on(settings, key, is_blank(cell) ? Json() : Json(text_in(cell)));
        break;
      case flag_setting: agree_on(settings, key, flag_in(cell).value_or(false)); break;
      case list_setting:
        if (!settings.contains(key)) settings[key] = Json::array();
        for (const std::string_view item : items_in(cell)) add_once(settings[key], text_in(item));
        break;
      default: break;
    }
  }
  add_host_keys(settings, row.settings);
}

Json HostCollector::label_value(std::string_view cell, const Row& row) {
  if (is_blank(cell)) return nullptr;
  std::string value = text_in(cell);
  // Nobody would type the no-break space in a selector.
  constexpr std::string_view no_break = "\u00a0";
  for (size_t at = 0; (at = value.find(no_break, at)) != std::string::npos;)
    value.replace(at, no_break.size(), " ");
  if (value.find(',') == std::string::npos) return value;
  note(row.place, "commas in labels become spaces, since a selector could not name them");
  std::vector<std::string_view> parts = split(value, ",");
  std::ranges::transform(parts, parts.begin(), trimmed);
  return fmt::to_string(fmt::join(parts, " "));
}

void HostCollector::note_unused(const InventoryHeader& header, const Row& row) {
  for (size_t i = 0; i < header.columns.size() && unused_.size() < max_unused_named; ++i) {
    const InventoryHeader::Column& column = header.columns[i];
    if (column.meaning != unused) continue;
    if (!column.title.empty()) {
      unused_.insert(column.title);
    } else if (!bare_cell(row.cells[i]).empty()) {
      unused_.insert(fmt::format("column {}", i + 1));
    }
  }
}

void HostCollector::refuse(const std::string& place, std::string_view fault) {
  if (faults_.size() == max_faults) {
    faults_.push_back(file_name_ + ": more are not shown; fix those above and try again");
    fail();
  }
  faults_.push_back(fmt::format("{}: {}", place, fault));
}

void HostCollector::note(const std::string& place, const std::string& what) {
  ++notes_.try_emplace(what, Note{place}).first->second.rows;
}

void HostCollector::fail() const { throw Error(fmt::to_string(fmt::join(faults_, "\n"))); }

Inventory HostCollector::finish() && {
  if (!faults_.empty()) fail();
  Inventory inventory;
  if (!unused_.empty()) {
    std::vector<std::string> titles;
    std::ranges::transform(unused_, std::back_inserter(titles), in_quotes);
    inventory.notes.push_back(
        fmt::format("{}: these columns are not used: {}", file_name_, fmt::join(titles, ", ")));
  }
  for (const auto& [what, each] : notes_) {
    const std::string others = each.rows > 1 ? fmt::format(" ({} in all)", each.rows) : "";
    inventory.notes.push_back(fmt::format("{}: {}{}", each.first_place, what, others));
  }
  if (machines_.empty()) {
    faults_ = std::move(inventory.notes);
    faults_.push_back(file_name_ + ": the file lists no host; check what wrote it");
    fail();
  }
  for (Machine& machine : machines_) {
    // An empty cell takes away only what its column is seen to be for.
    if (machine.has_address_column && machine.host.addresses.empty()) {
      machine.host.tells_v4 |= families_.contains(Family::v4);
      machine.host.tells_v6 |= families_.contains(Family::v6);
    }
    inventory.hosts.push_back(std::move(machine.host));
  }
  return inventory;
}

}  // namespace leasehold::formats::inventory
