#pragma once

#include "tools/leasectl/import/source_model.h"

// The peers choose a boot file by conditions, and a profile by the kind of firmware. So the rules
// are tried on each kind, and the answers make the profile.

namespace leasehold::importer {

// Stands for the architectures that no condition names.
inline constexpr uint16_t other_architecture = UINT16_MAX;

struct BootTable {
  std::map<uint16_t, BootAnswer> firmware;   // by architecture
  std::optional<BootAnswer> script;          // for iPXE, if it gets another file than firmware
  std::vector<uint16_t> ipxe_architectures;  // that iPXE was tried with
  bool needs_profile = false;                // since a proxy offers nothing without one
  bool loses_server = false;                 // some of the files had another

  // Whether each client of `this` would get the same from `other`.
  bool is_served_by(const BootTable& other) const;
  // The file, if all get the same.
  std::optional<std::string> only_file() const;
  std::string server() const;
  SourceLocation place() const;
};

// How a table of the configuration gets its clients their files.
struct BootChoice {
  std::string file_option;
  std::optional<TomlTable> profile;
  bool is_disk = false;

  bool has_files() const;
  bool operator==(const BootChoice&) const = default;
};

class BootTrials {
 public:
  BootTrials(SourceModel& site, Evaluator& evaluator);

  BootTable table(Family family, const Layers& layers, const Facts& client);

 private:
  SourceModel& site_;
  Evaluator& evaluator_;
  struct Probe {
    uint16_t architecture;
    bool is_ipxe;
    Facts facts;
  };
  std::vector<Probe> probes_;
};

// Whether the trials of BootTrials tell what a test makes of firmware.
bool is_about_firmware(const Test& test);

BootChoice choice_for_subnet(const BootTable& table);
// For a class or a host in a subnet that has `around`.
BootChoice choice_within(const BootTable& table, const BootTable& around);

// Gives each distinct profile one name.
class Profiles {
 public:
  explicit Profiles(Draft& draft);

  void apply(const BootChoice& choice, Family family, const std::string& wish, TomlTable& to);

 private:
  Draft& draft_;
  Names names_;
  std::map<decltype(TomlTable::entries), std::string> by_content_;
};

// The key that stands for an architecture in a profile or a class, if there is one.
std::optional<std::string_view> architecture_name(uint16_t number);

}  // namespace leasehold::importer
