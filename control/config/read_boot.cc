#include <fmt/core.h>

#include "base/text.h"
#include "control/config/readers.h"
#include "control/config/schema.h"

namespace leasehold::config {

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

void add_file(BootProfile& profile, uint16_t number, const Node& node) {
  if (profile.file_for(number) != nullptr) {
    reject(node, fmt::format("is a second file for architecture {}", number), "keep one");
  }
  profile.files.push_back({number, as_boot_name(node)});
}

BootProfile read_profile(const Node& node, Diagnostics& diagnostics) {
  if (!node.is_table()) reject(node, "is outside any boot profile", "put it under [boot.default]");
  if (node.key == disk_profile) {
    throw ConfigError(node.line, "the profile \"disk\" is built in", "give this one another name");
  }
  ConfigTable table(node, "[boot.NAME]", diagnostics);
  BootProfile profile{.id = profile_id(node.key), .name = node.key, .line = node.line};
  read_keys(table, boot_keys, profile);
  table.finish();
  if (profile.ipxe.empty() &&
      std::ranges::any_of(profile.files, &BootName::is_ipxe_image, &BootProfile::File::name)) {
    diagnostics.warning(
        node.line,
        fmt::format("profile {} loads iPXE and has no script for it", in_quotes(node.key)),
        "add the key ipxe, or iPXE gets nothing to boot");
  }
  return profile;
}

}  // namespace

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

uint16_t as_architecture(const Node& node) {
  for (const auto& [key, number] : architecture_keys) {
    if (normalized(node.text) == key) return number;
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

void read_boot_servers(ConfigTable& table, std::string_view key, BootProfile& profile) {
  table.for_each_item(key, [&](const Node& item) {
    const Address address = as_address(item);
    BootServer& server = profile.servers[static_cast<size_t>(address.family())];
    if (server.address())
      reject(item, "is a second server of its family",
             "give one IPv4 and one IPv6 address at most");
    server = BootServer(address);
  });
}

void read_boot_file(ConfigTable& table, std::string_view key, BootProfile& profile) {
  if (const Node* name = table.find(key))
    add_file(profile, as_architecture({.text = name->key}), *name);
}

void read_boot_files_by_number(ConfigTable& table, std::string_view key, BootProfile& profile) {
  table.for_each_member(key, R"({ 14 = "petitboot.cfg" })", [&](const Node& name) {
    add_file(profile, as_number_key(name, UINT16_MAX), name);
  });
}

void read_boot_profiles(ConfigTable& file, std::string_view key, Config& config) {
  file.for_each_member(key, "[boot.default]", [&](const Node& node) {
    if (config.boot_profiles.size() == max_profiles)
      throw ConfigError(node.line, "there are more than 10,000 boot profiles", "use {mac} in one");
    config.boot_profiles.push_back(read_profile(node, file.diagnostics()));
  });
}

}  // namespace leasehold::config
