#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.h"

// The values in an inventory's cells. Whatever cannot be read for certain is thrown as Malformed.

namespace leasehold::formats::inventory {

// Without the spaces around it, or the ="..." that keeps a spreadsheet from changing it.
std::string_view bare_cell(std::string_view cell);

// The rest take a bare cell.

// Empty, or what people and programs write for that: "-", "n/a", "None".
bool is_blank(std::string_view cell);

// The items of a list, but for the blank ones.
std::vector<std::string_view> items_in(std::string_view cell);
std::vector<Mac> macs_in(std::string_view cell);
// A prefix length is that of the address's network, and is dropped.
std::vector<Address> addresses_in(std::string_view cell);
std::optional<bool> flag_in(std::string_view cell);
// One line of UTF-8.
std::string text_in(std::string_view cell);

// An interface's name tells whether it is a BMC's, or may be one, or is a name of an interface.
bool names_bmc(std::string_view interface);
bool names_management_port(std::string_view interface);
bool looks_like_interface(std::string_view name);

}  // namespace leasehold::formats::inventory
