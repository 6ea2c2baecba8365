#pragma once

#include "tools/leasectl/import/kea/unsupported.h"
#include "tools/leasectl/import/option_values.h"

namespace leasehold::importer::kea {

// Kea's option-def and option-data.
class KeaOptions {
 public:
  KeaOptions(Family family, Notes& notes) : family_(family), notes_(notes) {}

  // These read the lists of the server, a network, a subnet, a pool, a class or a reservation.
  void define(const KeaJson& scope);
  void read(const KeaJson& scope, Rules& into) const;

  // The rules that put each encapsulated space into its option.
  Rules containers() const;
  // Of a top-level option. Throws Unsupported.
  uint16_t code_of(const std::string& name) const;

 private:
  struct Definition {
    std::string space;
    std::string name;
    uint32_t code = 0;
    OptionFormat format;
    std::string encapsulates;
  };

  std::string space_of(const KeaJson& entry) const;
  std::optional<Definition> find(const std::string& space, const std::string& name,
                                 std::optional<uint32_t> code) const;
  Rule container(const std::string& space, uint32_t code, const std::string& inner) const;
  void read_option(const KeaJson& entry, Rules& into) const;
  std::string encode(const KeaJson& entry, const Definition& option) const;

  Family family_;
  Notes& notes_;
  std::vector<Definition> definitions_;
};

// "01:02", "0x0102", "01 02" or "'text'".
std::optional<std::string> parse_bytes(std::string_view text);

}  // namespace leasehold::importer::kea
