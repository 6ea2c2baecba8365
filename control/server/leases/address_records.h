#pragma once

#include <variant>

#include "control/server/index/keys.h"
#include "control/server/neighbours/observation.h"
#include "dataplane/snapshot/snapshot.h"
#include "lease-db/change.h"

namespace leasehold::server {

class ServerView;

// What an operator asks about: an address (of length 0) or a delegated prefix, a machine, or the
// name of a host.
using LookupKey = std::variant<Prefix, Mac, std::string>;

// All that is on record of one address.
struct AddressRecord {
  Address address;
  Buffer stored_row;  // empty for none
  std::optional<Observation> observation;

  std::optional<Change> row() const {
    return stored_row.empty() ? std::nullopt : std::optional(Change(stored_row.data()));
  }
  State state() const { return row() ? row()->head().state : State::none; }
  // By a lease or a quarantine.
  bool is_held() const { return state() != State::none && state() != State::ended; }
};

// Tells which records are a subject's. The subject and the snapshot must outlive it.
class Selector {
 public:
  Selector(const LookupKey& key, const Snapshot& snapshot);

  // The configured host that the subject names, if any.
  const Host* host() const { return host_; }
  // A row or an event that it covers is at one of these addresses, or has one of these keys.
  std::span<const Address> addresses() const;
  std::vector<IndexKey> holder_keys() const;
  // The keys of both.
  std::vector<IndexKey> event_keys() const;

  // A row or an event.
  bool covers(Change change) const;
  bool covers(const Observation& observation) const;

 private:
  bool is_hosts(Change change, std::string_view name) const;
  bool is_reserved(Address address) const;

  const LookupKey& key_;
  const HostIndex& hosts_;
  const Host* host_ = nullptr;
};

// The subject's rows, the ended ones too, and its observations, in order of address.
std::vector<AddressRecord> records_of(const ServerView& server, const Selector& selector);

// What is on record of these addresses, whoever's it is. They are sorted and distinct.
std::vector<AddressRecord> records_at(const ServerView& server, std::span<const Address> addresses);

// The delegated prefix that is leased around an address.
std::optional<Prefix> delegation_around(const ServerView& server, Address address);

}  // namespace leasehold::server
