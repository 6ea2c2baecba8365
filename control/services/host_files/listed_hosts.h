#pragma once

#include <map>
#include <set>

#include "control/formats/dnsmasq/host_line.h"
#include "control/server/versions/published_snapshot.h"

namespace leasehold::services {

struct NumberedHostLine : formats::dnsmasq::HostLine {
  unsigned number = 0;
};

// The lines of all hosts files, and the hosts that they come to. Lines that begin with the same MAC
// are one host: Neutron writes one for each family.
class ListedHosts {
 public:
  // They take the place of the file's former lines.
  void put(const std::string& file, std::vector<NumberedHostLine> lines);
  // After a change of the configuration, which may have put hosts out or made room for them.
  void recheck(const HostIndex& hosts);

  bool has_changes() const { return !changed_.empty(); }
  // Its cost grows with the news, not with the fleet.
  server::ChangeScope apply_to(Snapshot& snapshot);

  // Visits each line that is left out, as "file:line: cause; remedy".
  void for_each_problem(const std::function<void(const std::string&)>& visit) const;

 private:
  struct Source {
    std::string file;
    NumberedHostLine line;
  };
  struct Machine {
    std::vector<Source> sources;             // in the order of files and lines
    std::string name;                        // of its host in the snapshot,
    std::shared_ptr<const Listing> listing;  // which this tells from a namesake
  };
  class Builder;

  static const Host* host_of(const Machine& machine, const HostIndex& hosts);

  std::map<std::string, Machine> machines_;  // by MAC, wildcard or client-id
  std::map<std::string, std::vector<std::string>> keys_by_file_;
  std::set<std::string> changed_;
  size_t wildcards_ = 0;
  std::map<std::string, std::vector<std::string>> problems_;
};

}  // namespace leasehold::services
