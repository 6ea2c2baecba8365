#include "control/formats/inventory/cells.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "control/formats/text_cursor.h"

namespace leasehold::formats::inventory {
namespace {

constexpr size_t max_text_bytes = 1024;
// Pasting from a web page brings the no-break space and those that have no width.
constexpr std::string_view spaces[] = {" ", "\t", "\n", "\u00a0", "\u200b", "\u202f", "\ufeff"};
// No "NA", which is a region too.
constexpr std::string_view placeholders[] = {"",    "-",   "--",   "---",    "\u2013", "\u2014",
                                             "?",   "n/a", "#n/a", "none",   "null",   "nil",
                                             "nan", "\\n", "tbd",  "unknown"};
constexpr std::string_view bmc_names[] = {"bmc", "ipmi", "idrac", "drac", "ilo", "ilom",   "imm",
                                          "xcc", "cimc", "irmc",  "ibmc", "oob", "redfish"};

bool has_only(std::string_view letters, std::string_view text) {
  return text.find_first_not_of(letters) == std::string_view::npos;
}

// "iDRAC9 (shared)" has the words idrac and shared.
bool has_word(std::string_view text, std::span<const std::string_view> words) {
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> found = split(lower, "0123456789 -_./:()");
  return std::ranges::find_first_of(found, words) != found.end();
}

// Mac::parse takes any groups that make six bytes, and so would take 5.2540012E11.
bool has_form_of_mac(std::string_view text) {
  const std::vector<std::string_view> groups = split(text, ":-.");
  return std::ranges::all_of(groups, [&](std::string_view group) {
    return groups.size() == sizeof(Mac) || group.size() * groups.size() == 2 * sizeof(Mac);
  });
}

// A spreadsheet shows a long number with six digits, and fills up with zeros when it is read again.
bool is_rounded(std::string_view text) {
  return has_only("0123456789", text) && text.ends_with("000000");
}

[[noreturn]] void reject_mac(std::string_view item, std::string_view cell) {
  if (has_only("0123456789.,Ee+", cell)) {
    throw Malformed(fmt::format(
        "{} is a number, which a spreadsheet may have made of a MAC; make the column text, and "
        "enter the MAC again with colons",
        in_quotes(cell)));
  }
  throw Malformed(in_quotes(item) + " is not a MAC; write six bytes like 52:54:00:13:2c:8d");
}

[[noreturn]] void reject_address(std::string_view item) {
  const bool is_count = item.size() <= 3 && has_only("0123456789", item);
  throw Malformed(in_quotes(item) + " is not an IP address; " +
                  (is_count
                       ? "NetBox only counts an interface's addresses if they are over three, so "
                         "export its IP addresses instead"
                       : "write it like 10.0.0.5 or 10.0.0.5/24"));
}

}  // namespace

std::string_view bare_cell(std::string_view cell) {
  for (size_t before = 0; std::exchange(before, cell.size()) != cell.size();) {
    for (const std::string_view space : spaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  const bool is_formula = cell.size() >= 3 && cell.starts_with("=\"") && cell.ends_with('"');
  return is_formula ? cell.substr(2, cell.size() - 3) : cell;
}

bool is_blank(std::string_view cell) {
  return std::ranges::count(placeholders, lower_case(cell)) != 0;
}

std::vector<std::string_view> items_in(std::string_view cell) {
  std::vector<std::string_view> items = split(cell, " \t\n,;|'\"[]");
  std::ranges::transform(items, items.begin(), bare_cell);
  std::erase_if(items, [](std::string_view item) {
    return is_blank(item) || item == "/" || lower_case(item) == "na";
  });
  return items;
}

std::vector<Mac> macs_in(std::string_view cell) {
  std::vector<std::string_view> items = items_in(cell);
  std::string with_colons(cell);
  if (items.size() == sizeof(Mac) && cell.size() == 3 * sizeof(Mac) - 1) {
    std::ranges::replace(with_colons, ' ', ':');
    items = {with_colons};
  }
  std::vector<Mac> macs;
  for (const std::string_view item : items) {
    const std::optional<Mac> mac = Mac::parse(item);
    if (!mac || !has_form_of_mac(item) || (*mac && is_rounded(item))) reject_mac(item, cell);
    if (*mac) macs.push_back(*mac);  // a loopback has all zeros
  }
  return macs;
}

std::vector<Address> addresses_in(std::string_view cell) {
  std::vector<Address> addresses;
  for (const std::string_view item : items_in(cell)) {
    if (lower_case(item) == "dhcp") continue;
    const std::optional<Prefix> prefix = Prefix::parse(item);
    const std::optional<Address> address = prefix ? prefix->address : Address::parse(item);
    if (!address) reject_address(item);
    addresses.push_back(*address);
  }
  return addresses;
}

std::optional<bool> flag_in(std::string_view cell) {
  if (is_blank(cell)) return std::nullopt;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "yes" || word == "y" || word == "1") return true;
  if (word == "false" || word == "no" || word == "n" || word == "0") return false;
  throw Malformed(in_quotes(cell) + " is neither true nor false; write one of the two");
}

std::string text_in(std::string_view cell) {
  if (cell.size() > max_text_bytes)
    throw Malformed(
        fmt::format("{} is over {} bytes long; shorten it", in_quotes(cell), max_text_bytes));
  if (std::ranges::any_of(cell, [](uint8_t byte) { return byte < ' '; }))
    throw Malformed(in_quotes(cell) + " has a line end or another control character; remove it");
  std::string text(cell);
  const bool is_ascii = std::ranges::all_of(cell, [](uint8_t byte) { return byte < 0x80; });
  if (!is_ascii && Json::parse(to_text(text)) != text)
    throw Malformed(in_quotes(cell) + " is not UTF-8; save the file as \"CSV UTF-8\"");
  return text;
}

bool names_bmc(std::string_view interface) { return has_word(interface, bmc_names); }

bool names_management_port(std::string_view interface) {
  constexpr std::string_view words[] = {"mgmt", "mgt", "management"};
  return has_word(interface, words);
}

bool looks_like_interface(std::string_view name) {
  constexpr std::string_view words[] = {"eth", "ethernet", "eno", "enp", "ens", "em",  "ib",
                                        "ibp", "bond",     "br",  "lan", "lo",  "nic", "vlan"};
  return has_word(name, words) || names_bmc(name) || names_management_port(name);
}

}  // namespace leasehold::formats::inventory
