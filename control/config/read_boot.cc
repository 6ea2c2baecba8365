#include <fmt/core.h>

#include "control/config/readers.h"
#include "control/config/spelling.h"

namespace leasehold {
namespace {

constexpr size_t max_profiles = 10'000;

constexpr std::pair<std::string_view, uint16_t> architecture_keys[] = {
    {"bios", architecture::bios},
    {"uefi-ia32", architecture::uefi_ia32},
    {"uefi-x64", architecture::uefi_x64},
    {"uefi-arm64", architecture::uefi_arm64},
    {"http-ia32", architecture::http_ia32},
    {"http-x64", architecture::http_x64},
    {"http-arm64", architecture::http_arm64},
};

bool has_unknown_placeholder(std::string_view text) {
  for (size_t at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
    if (at == 0 || text[at - 1] != '$') return true;
  }
  return false;
}

BootName as_boot_name(const Node& node) {
  BootName name = BootName::parse(as_line(node));
  if (std::ranges::any_of(name.pieces, has_unknown_placeholder, &BootName::Piece::text)) {
    reject(node, "has an unknown placeholder",
           "use {server}, {mac}, {name} or {address}; ${...} is left to iPXE");
  }
  if (name.longest_size() > BootName::max_size) {
    reject(node, "can come to more than 255 bytes, which firmware does not read", "shorten it");
  }
  return name;
}

void add_file(BootProfile& profile, uint16_t number, const Node& node) {
  if (profile.file_for(number) != nullptr) {
    reject(node, fmt::format("is a second file for architecture {}", number), "keep one");
  }
  profile.files.push_back({number, as_boot_name(node)});
}

void read_files(Table& table, BootProfile& profile) {
  for (const auto& [key, number] : architecture_keys) {
    if (const Node* name = table.find(key))
      table.diagnostics().attempt([&] { add_file(profile, number, *name); });
  }
  table.for_each_member("arch", R"({ 14 = "petitboot.cfg" })", [&](const Node& name) {
    add_file(profile, as_number_key(name, UINT16_MAX), name);
  });
}

BootProfile read_profile(const Node& node, Diagnostics& diagnostics) {
  if (!node.is_table()) reject(node, "stands in no profile", "put it under [boot.default]");
  if (node.key == disk_profile) {
    throw Mistake(node.line, "the profile \"disk\" is built in", "give this one another name");
  }
  Table table(node, "[boot.NAME]", diagnostics);
  BootProfile profile{.id = profile_id(node.key), .name = node.key, .line = node.line};
  std::vector<Address> servers;
  table.read_list("server", servers, [&](const Node& item) {
    const Address address = as_address(item);
    BootServer& server = profile.servers[static_cast<size_t>(address.family())];
    if (server.address())
      reject(item, "is a second server of its family",
             "give one IPv4 and one IPv6 address at most");
    server = BootServer(address);
    return address;
  });
  read_files(table, profile);
  table.read("ipxe", profile.ipxe, as_boot_name);
  table.read("firmware-lease-time", profile.firmware_lease_time, as_duration);
  table.finish();
  if (profile.ipxe.empty() &&
      std::ranges::any_of(profile.files, &BootName::is_ipxe_image, &BootProfile::File::name)) {
    diagnostics.warning(
        node.line, fmt::format("profile {} loads iPXE and has no script for it", shown(node.key)),
        "add the key ipxe, or iPXE gets nothing to boot");
  }
  return profile;
}

}  // namespace

uint16_t as_architecture(const Node& node) {
  for (const auto& [key, number] : architecture_keys) {
    if (folded(node.text) == key) return number;
  }
  return static_cast<uint16_t>(as_integer(node, 0, UINT16_MAX));
}

std::string architecture_name(uint16_t number) {
  const uint16_t usual = number == architecture::uefi_x64_by_rfc ? architecture::uefi_x64 : number;
  for (const auto& [key, each] : architecture_keys) {
    if (each == usual) return std::string(key);
  }
  return fmt::format("arch.{}", number);
}

std::vector<BootProfile> read_boot_profiles(Table& file) {
  std::vector<BootProfile> profiles;
  file.for_each_member("boot", "[boot.default]", [&](const Node& node) {
    if (profiles.size() == max_profiles)
      throw Mistake(node.line, "there are more than 10,000 boot profiles", "use {mac} in one");
    profiles.push_back(read_profile(node, file.diagnostics()));
  });
  return profiles;
}

}  // namespace leasehold
