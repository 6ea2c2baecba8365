#include <fmt/core.h>

#include "base/text.h"
#include "control/formats/inventory/collector.h"
#include "control/formats/inventory/json_items.h"
#include "control/formats/inventory/readers.h"

namespace leasehold::formats::inventory {
namespace {

// Keys of the API's hosts that no cell could hold, or that only the server can judge.
constexpr std::string_view structured_keys[] = {
    "labels", "options", "circuit-id", "circuit-ids", "remote-id", "switch-ports", "boot-switch"};

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

// NetBox nests a short form of each related object, and of a choice such as the status. The text is
// the one that its CSV has, so that both formats give the same labels.
std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.is_array()) {
    std::string items;
    for (const Json& item : value) items += cell_of(item) + ',';
    return items.substr(0, items.size() - 1);
  }
  for (const char* key : {"address", "mac_address", "name", "label", "display"}) {
    if (value.contains(key)) return cell_of(value[key]);
  }
  return to_text(value);
}

// An item, laid out as the row of a table.
class FlatItem {
 public:
  std::vector<std::string> titles;
  std::vector<std::string> cells;
  Json settings = Json::object();
  std::string machine_id;

  void add(std::string title, std::string cell) {
    titles.push_back(std::move(title));
    cells.push_back(std::move(cell));
  }

  void add_members(const Json& item) {
    for (const auto& [key, value] : item.items()) {
      if (key == "custom_fields" && value.is_object()) {
        for (const auto& field : value.items()) add("cf_" + field.key(), cell_of(field.value()));
      } else if (key == "assigned_object") {
        const Json& device = member(value, value.contains("device") ? "device" : "virtual_machine");
        add("parent", cell_of(member(device, "name")));
        add("interface", cell_of(member(value, "name")));
        machine_id = cell_of(member(device, "id"));
      } else if (is_setting(key, value)) {
        if (!value.is_null() || key != "labels") settings[key] = value;
      } else if (key != "interfaces" || !value.is_array()) {
        add(key, cell_of(value));
      }
    }
    if (item.contains("device_type")) machine_id = cell_of(member(item, "id"));
    for (const char* key : {"device", "virtual_machine"}) {
      if (item.contains(key) && item.contains("enabled"))
        machine_id = cell_of(member(item[key], "id"));
    }
  }

 private:
  static bool is_setting(const std::string& key, const Json& value) {
    if (key == "labels") return value.is_object() || value.is_null();
    return std::ranges::count(structured_keys, key) != 0;
  }
};

class JsonHostReader {
 public:
  explicit JsonHostReader(const std::string& file_name)
      : file_name_(file_name), collector_(file_name) {}

  Inventory read(std::string_view text) && {
    for_each_json_item(text, file_name_, [&](const Json& item) { read_item(item); });
    return std::move(collector_).finish();
  }

 private:
  void read_item(const Json& item) {
    const std::string place = fmt::format("{}: item {}", file_name_, ++items_);
    FlatItem flat;
    if (item.is_object()) flat.add_members(item);
    if (!header_for(flat).has(InventoryHeader::Meaning::name)) {
      return collector_.refuse(
          place, R"(it has no name; write a host like {"name": "n1", "mac": "52:54:00:13:2c:8d"})");
    }
    const auto& columns = header_->columns;
    const std::string name = flat.cells[std::ranges::find(columns, InventoryHeader::Meaning::name,
                                                          &InventoryHeader::Column::meaning) -
                                        columns.begin()];
    add_row(place, flat, flat.machine_id);
    // GraphQL nests a device's interfaces in it.
    if (!member(item, "interfaces").is_array()) return;
    for (const Json& each : item["interfaces"]) {
      FlatItem port;
      port.add("hostname", name);
      port.add("interface", cell_of(each.is_object() ? member(each, "name") : each));
      if (each.is_object()) port.add_members(without_names(each));
      add_row(place, port, flat.machine_id);
    }
  }

  static Json without_names(Json interface) {
    for (const char* key : {"name", "parent", "device"}) interface.erase(key);
    return interface;
  }

  void add_row(const std::string& place, FlatItem& flat, const std::string& machine_id) {
    collector_.add(header_for(flat), {place, flat.cells, std::move(flat.settings), machine_id});
  }

  // Most items have the keys of the one before.
  const InventoryHeader& header_for(const FlatItem& flat) {
    if (!header_ || flat.titles != titles_) header_.emplace(titles_ = flat.titles);
    return *header_;
  }

  const std::string& file_name_;
  HostCollector collector_;
  size_t items_ = 0;
  std::vector<std::string> titles_;
  std::optional<InventoryHeader> header_;
};

}  // namespace

Inventory read_json_hosts(std::string_view text, const std::string& file_name) {
  return JsonHostReader(file_name).read(text);
}

}  // namespace leasehold::formats::inventory
