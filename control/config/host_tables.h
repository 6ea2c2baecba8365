#pragma once

#include <map>

#include "control/config/config.h"
#include "control/config/toml_sections.h"
#include "dataplane/snapshot/host_index.h"

namespace leasehold::config {

// What is remembered of a valid file's [[host]] tables. They are most of a large file and seldom
// what changes, so a later file that has the very same ones is read without them.
class HostTables {
 public:
  using Sections = std::span<const TomlSection>;

  // Null unless each of the hosts came from a [[host]] header.
  static std::shared_ptr<const HostTables> of(Sections file, std::span<const Host> hosts);

  // The rest is for a file of which this is true.
  bool are_in(Sections file) const;

  // The positions of the hosts that the checks could object to, in a file that is otherwise
  // `config`. They are sorted.
  std::vector<uint32_t> in_doubt(const Config& config) const;
  // The file with no other hosts than those.
  static std::vector<TomlSection> reduced(Sections file, std::span<const uint32_t> positions);

  std::vector<LineShift> shifts_in(Sections file) const;

 private:
  Uint128 digest_ = 0;
  std::vector<unsigned> lines_;
  std::vector<std::pair<Address, uint32_t>> reservations_;  // sorted, with their hosts' positions
  std::vector<uint32_t> with_prefixes_;
  std::map<std::string, uint32_t> profiles_;  // with the first host that names each
};

}  // namespace leasehold::config
