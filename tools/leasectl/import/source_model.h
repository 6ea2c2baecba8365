#pragma once

#include <deque>

#include "base/address.h"
#include "control/formats/source_files.h"
#include "tools/leasectl/import/draft.h"
#include "tools/leasectl/import/import.h"
#include "tools/leasectl/import/rules.h"

// What the peers' files say, in terms that all three share.

namespace leasehold::importer {

struct SourcePool {
  SourceLocation place;
  Range range;
  uint8_t delegated_length = 0;  // if it is of prefixes
  MatchCondition admits;
  Layers layers;  // on top of its subnet's
  Facts tags;
};

struct SourceSubnet {
  SourceLocation place;
  Prefix cidr;
  std::string link;
  Layers layers;
  Facts tags;
  std::vector<SourcePool> pools;
  std::vector<std::string> interface_ids;
  MatchCondition admits;
  bool is_idle = false;  // it is declared only because an interface is in it

  Family family() const { return cidr.address.family(); }
};

struct SourceHost {
  SourceLocation place;
  Family family = Family::v4;
  std::string name;  // may be empty
  std::vector<Mac> macs;
  std::vector<std::string> client_ids;
  std::vector<std::string> circuit_ids;
  std::string remote_id;
  std::vector<Address> addresses;
  std::vector<Prefix> prefixes;
  Layers layers;  // on top of its subnet's
  Facts tags;
  std::optional<Address> near;  // in its subnet, if it has no address
};

// A name for the class of the clients that a condition holds for.
struct ClassName {
  SourceLocation place;
  Family family = Family::v4;
  std::string name;
  MatchCondition members;
  bool is_needed = false;  // even if nothing here depends on it
};

struct SourceModel {
  std::vector<std::string> interfaces;
  std::vector<SourceSubnet> subnets;
  std::vector<SourceHost> hosts;
  std::vector<ClassName> class_names;
  TomlTable server;
  TomlTable dnsmasq;
  std::vector<TomlTable> consumers;
  bool has_proxy = false;
  bool pools_beat_classes = false;
  Notes notes;

  Rules& new_layer() { return layers_.emplace_back(); }
  const std::deque<Rules>& layers() const { return layers_; }

 private:
  std::deque<Rules> layers_;
};

// Each is in the folder of its name, and throws Error.
void read_dhcpd_config(const Job& job, SourceFiles& files, SourceModel& site);
void read_dnsmasq_config(const Job& job, SourceFiles& files, SourceModel& site);
void read_kea_config(const Job& job, SourceFiles& files, SourceModel& site);

}  // namespace leasehold::importer
