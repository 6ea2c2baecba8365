#include "tools/leasectl/output.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace leasehold::leasectl {
namespace {

constexpr size_t column_gap = 2;

constexpr auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };

// No text from a server or a file may steer the terminal.
std::string without_controls(std::string_view text) {
  std::string safe;
  for (const unsigned char byte : text) {
    if (is_control(byte)) {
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

TextTable::TextTable(std::vector<Column> columns)
    : columns_(std::move(columns)), widths_(columns_.size()) {
  std::vector<std::string> titles;
  for (const Column& column : columns_) titles.push_back(column.title);
  if (!std::ranges::all_of(titles, &std::string::empty)) add(titles);
}

void TextTable::add(const std::vector<std::string>& cells) {
  for (const std::string& text : cells) add_cell(text);
}

void TextTable::add_cell(std::string_view text) {
  if (std::ranges::any_of(text, is_control)) return add_cell(without_controls(text));
  texts_ += text;
  cells_.push_back({text.size(), width_of(text)});
  widths_[next_column_] = std::max(widths_[next_column_], cells_.back().width);
  if (++next_column_ == columns_.size()) next_column_ = 0;
}

void TextTable::print() {
  std::string lines;
  const char* text = texts_.data();
  for (auto cell = cells_.begin(); cell != cells_.end();) {
    for (size_t index = 0; index < columns_.size(); ++index, ++cell) {
      const size_t padding = widths_[index] - cell->width;
      const size_t start = lines.size() + (columns_[index].align == Align::right ? padding : 0);
      lines.append(cell->bytes + padding + column_gap, ' ');
      std::copy_n(std::exchange(text, text + cell->bytes), cell->bytes, &lines[start]);
    }
    lines.erase(lines.find_last_not_of(' ') + 1) += '\n';
  }
  cells_.clear();
  texts_.clear();
  print_text(lines);
}

std::string cell(const Json& value) {
  if (value.is_null() || value == "") return "-";
  if (value.is_string()) return without_controls(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number_unsigned()) return with_commas(value.get<uint64_t>());
  if (value.is_object() && std::ranges::all_of(value, &Json::is_string)) {
    Json pairs = Json::array();
    for (const auto& item : value.items()) pairs.push_back(item.key() + "=" + cell(item.value()));
    return cell(pairs);
  }
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_string)) return to_text(value);
  std::string items;
  for (const Json& item : value)
    items.append(items.empty() ? "" : ",").append(item.get<std::string>());
  return items.empty() ? "-" : items;
}

std::string cell(const Json& object, const std::string& key) {
  const auto value = object.find(key);
  return value == object.end() ? "-" : cell(*value);
}

std::string leased_text(const Json& lease) {
  const std::string address = cell(lease, "address");
  return lease.contains("prefix-length") ? address + '/' + cell(lease, "prefix-length") : address;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(uint64_t seconds) {
  const uint64_t minutes = seconds / 60;
  const uint64_t hours = minutes / 60;
  if (hours >= 24) return fmt::format("{}d {}h", hours / 24, hours % 24);
  if (hours > 0) return fmt::format("{}h {}m", hours, minutes % 60);
  if (minutes > 0) return fmt::format("{}m {}s", minutes, seconds % 60);
  return fmt::format("{}s", seconds);
}

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) flush_output();
}

void print_json(const Json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, Json::error_handler_t::replace));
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
