#include "tools/leasectl/output.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace leasehold::leasectl {
namespace {

// No text from a server or a file may steer the terminal.
std::string without_controls(std::string_view text) {
  std::string safe;
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == 0x7f) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += static_cast<char>(byte);
    }
  }
  return safe;
}

size_t width_of(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string with_commas(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), widths_(columns_.size()) {
  std::vector<std::string> titles;
  for (const Column& column : columns_) titles.push_back(column.title);
  if (!std::ranges::all_of(titles, &std::string::empty)) add(std::move(titles));
}

void Table::add(std::vector<std::string> cells) {
  for (size_t index = 0; index < cells.size(); ++index) {
    cells[index] = without_controls(cells[index]);
    widths_.at(index) = std::max(widths_.at(index), width_of(cells[index]));
  }
  rows_.push_back(std::move(cells));
}

void Table::print() {
  for (const auto& cells : std::exchange(rows_, {})) {
    std::string line;
    for (size_t index = 0; index < cells.size(); ++index) {
      const std::string padding(widths_[index] - width_of(cells[index]), ' ');
      line +=
          columns_[index].align == Align::left ? cells[index] + padding : padding + cells[index];
      line += "  ";
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string cell(const api::Json& object, const std::string& key) {
  const auto value = object.find(key);
  if (value == object.end() || value->is_null() || *value == "") return "-";
  if (value->is_string()) return without_controls(value->get<std::string>());
  if (value->is_boolean()) return value->get<bool>() ? "yes" : "no";
  if (value->is_number_unsigned()) return with_commas(value->get<uint64_t>());
  if (!value->is_array() || !std::ranges::all_of(*value, &api::Json::is_string))
    return api::to_text(*value);
  std::string items;
  for (const api::Json& item : *value)
    items += (items.empty() ? "" : ",") + item.get<std::string>();
  return items.empty() ? "-" : items;
}

std::string leased_text(const api::Json& lease) {
  const std::string address = cell(lease, "address");
  return lease.contains("prefix-length") ? address + '/' + cell(lease, "prefix-length") : address;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

void print_pages(const Invocation& invocation, const std::string& path, api::Fields query,
                 const std::string& member, Table table,
                 const std::function<std::vector<std::string>(const api::Json&)>& cells_of) {
  query["limit"] = "20000";
  bool any = false;
  for (bool more = true; more;) {
    const api::Json page = invocation.get(path, query);
    for (const api::Json& item : page.at(member)) {
      if (invocation.json) {
        fmt::print("{}\n  {}", std::exchange(any, true) ? ',' : '[', api::to_text(item));
      } else {
        table.add(cells_of(item));
      }
    }
    if (!invocation.json) table.print();
    more = !page.at("next").is_null();
    if (more) query["after"] = page.at("next").get<std::string>();
  }
  if (invocation.json) fmt::print("{}]\n", any ? '\n' : '[');
}

std::string duration_text(uint64_t seconds) {
  const uint64_t minutes = seconds / 60;
  const uint64_t hours = minutes / 60;
  if (hours >= 24) return fmt::format("{}d {}h", hours / 24, hours % 24);
  if (hours > 0) return fmt::format("{}h {}m", hours, minutes % 60);
  if (minutes > 0) return fmt::format("{}m {}s", minutes, seconds % 60);
  return fmt::format("{}s", seconds);
}

void print_json(const api::Json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, api::Json::error_handler_t::replace));
}

void complain(std::string_view line) {
  std::fflush(stdout);
  std::fputs((without_controls(line) + '\n').c_str(), stderr);
}

void flush_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw Error("cannot write the output: " + std::generic_category().message(errno));
}

}  // namespace leasehold::leasectl
