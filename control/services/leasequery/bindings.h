#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "dataplane/snapshot/snapshot.h"
#include "lease-db/store.h"

namespace leasehold::services {

struct Binding {
  Buffer stored_row;
  Seq seq = 0;        // of its last grant or renewal, as far as is known
  Seconds since = 0;  // the time of that; 0 if it came before the copy was made

  Change row() const { return Change(stored_row.data()); }
  Prefix leased() const { return {row().head().address, row().head().prefix_length}; }
};

// A copy of the live leases that can be asked by client, which the store cannot. It follows the
// journal, so it never tells of a lease that is not on disk.
class Bindings {
 public:
  explicit Bindings(const Store& store);

  void catch_up();

  // Of the address, or of the delegated prefix around it.
  const Binding* at(Address address, Seconds now) const;
  // `client` is a MAC's bits or the digest of a client-id or DUID. The latest comes first.
  std::vector<const Binding*> of_client(uint64_t client, Family family, Seconds now) const;
  // When the server last dealt with its holder.
  Seconds last_transaction(const Binding& binding, const Snapshot& snapshot, Seconds now) const;

 private:
  void load();
  void take(Seq seq, Seconds time, Change change);

  const Store& store_;
  Seq head_ = 0;
  absl::btree_map<Address, Binding> by_address_;
  absl::btree_set<std::pair<uint64_t, Address>> by_client_;
};

}  // namespace leasehold::services
