#include "control/server/leases/release.h"

#include <fmt/core.h>

#include <set>

#include "control/server/server.h"

namespace leasehold::server {
namespace {

void end_leases(WorkerPool& worker_pool, std::span<const EndLeases::Target> targets) {
  worker_pool.command([&](unsigned) { return EndLeases{targets, Event::released}; });
}

// The workers go on serving meanwhile, so a target says whose lease it means: perhaps nobody's.
EndLeases::Target target_of(const AddressRecord& record) {
  if (const auto row = record.row(); row && row->head().is_lease())
    return {record.address, row->head().mac};
  return {record.address, broadcast_mac};
}

void drop_what_is_over(std::vector<AddressRecord>& records) {
  for (AddressRecord& record : records) {
    if (!record.is_held()) record.stored_row.clear();
  }
  std::erase_if(records,
                [](const AddressRecord& each) { return !each.row() && !each.observation; });
}

// Leaves out the leases that ended some other way while the command was under way.
void keep_released(std::vector<AddressRecord>& records, const Store& store, Seq after) {
  std::set<Address> released;
  const bool is_whole = store.scan_events(after, [&](Seq, Stamp, Change change) {
    if (is_operators_release(change.head())) released.insert(change.head().address);
    return true;
  });
  for (AddressRecord& record : records) {
    if (is_whole && !released.contains(record.address)) record.stored_row.clear();
  }
  drop_what_is_over(records);
}

// Observations go first: one that is made again in between then lacks only its mark, whereas a
// mark without its observation would never be forgotten.
void end_all(std::vector<AddressRecord>& records, ServerControl& server, WorkerPool& workers) {
  std::vector<Address> observed;
  std::vector<EndLeases::Target> targets;
  for (const AddressRecord& record : records) {
    if (record.observation) observed.push_back(record.address);
    targets.push_back(target_of(record));
  }
  if (!observed.empty()) server.neighbours().forget(observed);
  const Seq before = server.store().head();
  end_leases(workers, targets);
  keep_released(records, server.store(), before);
}

}  // namespace

std::vector<AddressRecord> preview_release(const ServerView& server, const LookupKey& key) {
  const auto published = server.in_force();
  const Selector selector(key, published->snapshot);
  std::vector<AddressRecord> records = records_of(server, selector);
  drop_what_is_over(records);
  const auto* name = std::get_if<std::string>(&key);
  if (name != nullptr && selector.host() == nullptr && records.empty()) {
    throw ChangeRejected({fmt::format(
        "there is no host \"{}\", and no lease under that name; `leasectl hosts` lists the hosts",
        to_printable(bytes_of(*name)))});
  }
  return records;
}

std::vector<AddressRecord> Server::release(const LookupKey& key) {
  const auto admitted = admit_change();
  std::vector<AddressRecord> records;
  between_changes([&] {
    end_leases(workers_, {});  // now the store has every lease that was granted before the call
    records = preview_release(*this, key);
    if (!records.empty()) end_all(records, *this, workers_);
  });
  return records;
}

}  // namespace leasehold::server
