#pragma once

#include "tools/leasectl/import/rules.h"

// From the values of options, as the peers write them, to bytes.

namespace leasehold::importer {

// One field, a record of several, or an array of either.
struct OptionFormat {
  std::vector<config::OptionType> fields;
  bool is_array = false;

  static OptionFormat of(config::OptionType type);
  // The nearest of the configuration's types.
  config::OptionType type() const;
};

bool is_list(config::OptionType type);
std::optional<std::string> try_encode(Family family, config::OptionType type,
                                      const std::vector<std::string>& items);

// An item of a `text` or `hex` field is its bytes. Throws Unsupported.
std::string encode_items(Family family, const OptionFormat& format, std::string_view name,
                         const std::vector<std::string>& items);

// `rule`, or the setting that stands for its option. Throws Unsupported if it is the server's own
// to fill in, or holds a secret.
Rule checked_option(Family family, std::string_view name, Rule rule);

// A time that may be 0 or -1 in the source. Throws Unsupported.
Rule time_rule(SourceLocation place, const Key& key, int64_t seconds);

}  // namespace leasehold::importer
