#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/seconds.h"
#include "control/config/option_table.h"

// Leasehold's configuration as it will be written.

namespace leasehold::importer {

struct DraftOption {
  Family family = Family::v4;
  uint16_t code = 0;
  std::string bytes;
  config::OptionType type = config::OptionType::hex;  // as its source defines it
  bool always = false;

  bool operator==(const DraftOption&) const = default;
};

struct TomlTable {
  std::vector<std::pair<std::string, std::string>> entries;  // keys, and values in TOML
  std::vector<DraftOption> options;

  void set(const std::string& key, std::string value);
  bool empty() const { return entries.empty() && options.empty(); }
  bool operator==(const TomlTable&) const = default;
};

struct DraftSubnet {
  TomlTable table;
  std::vector<TomlTable> pools;
};

struct Draft {
  TomlTable server;
  std::vector<std::string> interfaces;  // none leaves a placeholder
  TomlTable options;
  TomlTable dnsmasq;
  std::vector<DraftSubnet> subnets;
  std::vector<std::pair<std::string, TomlTable>> profiles;
  std::vector<TomlTable> classes;
  std::vector<TomlTable> hosts;
  std::vector<TomlTable> consumers;
  bool has_ipv6 = false;
};

// Makes names distinct with a number.
class Names {
 public:
  std::string claim(const std::string& wish);

 private:
  std::set<std::string> taken_;
  size_t clashes_ = 1;
};

inline constexpr std::string_view placeholder_interface = "CHANGE-ME";

std::string to_toml(const Draft& draft);

// Values in TOML.
std::string toml_string(std::string_view text);
std::string toml_text_or_hex(std::string_view bytes);
std::string toml_duration(Seconds duration);
// A lone item stands for itself.
std::string toml_items(const std::vector<std::string>& items);
std::string toml_list(const std::vector<std::string>& items);
std::string toml_strings(std::vector<std::string> texts);

bool is_plain_text(std::string_view bytes);
// `text` with a dash for each run of what a bare key may not hold.
std::string bare_name(std::string_view text);

}  // namespace leasehold::importer
