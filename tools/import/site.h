#pragma once

#include <deque>

#include "lease-db/mac.h"
#include "tools/import/draft.h"
#include "tools/import/files.h"
#include "tools/import/rules.h"

// What the peers' files say, in terms that all three share.

namespace leasehold::importer {

struct SourcePool {
  Place place;
  Range range;
  uint8_t delegated_length = 0;  // if it is of prefixes
  Condition admits;
  Layers layers;  // on top of its subnet's
  Facts tags;
};

struct SourceSubnet {
  Place place;
  Prefix cidr;
  std::string link;
  Layers layers;
  Facts tags;
  std::vector<SourcePool> pools;
  std::vector<std::string> interface_ids;
  Condition admits;
  bool is_idle = false;  // it is declared only because an interface is in it

  Family family() const { return cidr.address.family(); }
};

struct SourceHost {
  Place place;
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
  Place place;
  Family family = Family::v4;
  std::string name;
  Condition members;
  bool is_needed = false;  // even if nothing here depends on it
};

struct Site {
  std::vector<std::string> interfaces;
  std::vector<SourceSubnet> subnets;
  std::vector<SourceHost> hosts;
  std::vector<ClassName> class_names;
  Table server;
  Table dnsmasq;
  std::vector<Table> consumers;
  bool has_proxy = false;
  bool pools_beat_classes = false;
  Notes notes;

  Rules& new_layer() { return layers_.emplace_back(); }
  const std::deque<Rules>& layers() const { return layers_; }

 private:
  std::deque<Rules> layers_;
};

// Each is in the folder of its name, and throws Error.
void read_dhcpd(const Job& job, Files& files, Site& site);
void read_dnsmasq(const Job& job, Files& files, Site& site);
void read_kea(const Job& job, Files& files, Site& site);

}  // namespace leasehold::importer
