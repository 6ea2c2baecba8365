#include "control/server/leases/import.h"

#include <fmt/core.h>

#include "control/server/server.h"
#include "control/server/versions/retained_ranges.h"
#include "control/server/versions/server_duid.h"
#include "dataplane/leases/lease_import.h"

namespace leasehold::server {
namespace {

// RFC 8415 §11.2 (DUID-LLT) and §11.4 (DUID-LL). It may be that of another port of the machine.
Mac likely_mac(const formats::LeaseRecord& record) {
  const Bytes duid = record.identifier;
  if (record.mac || record.address.is_v4()) return record.mac;
  const bool has_mac = (duid.size() == 14 && load_be32(duid.data()) == 0x00010001) ||
                       (duid.size() == 10 && load_be32(duid.data()) == 0x00030001);
  return has_mac ? Mac::from(duid.last(sizeof(Mac)).data()) : Mac();
}

const Host* host_of(const formats::LeaseRecord& record, const Snapshot& snapshot) {
  const HostIndex& hosts = *snapshot.hosts;
  const Mac mac = likely_mac(record);
  const Host* host = hosts.by_mac(mac);
  if (host != nullptr || !hosts.has_other_selectors()) return host;
  host = hosts.by_client_id(digest(record.identifier));
  if (host == nullptr) {
    host =
        snapshot.host_at(PortDigests::of(bytes_of(record.circuit_id), bytes_of(record.remote_id)),
                         {}, *snapshot.topology->subnet_or_stray(record.address).link);
  }
  return host != nullptr ? host : hosts.by_pattern(mac);
}

// As a worker would judge: the MAC tells apart machines with one cloned identifier.
bool is_same_holder(const formats::LeaseRecord& record, Change row) {
  const ChangeHead head = row.head();
  const Bytes id = row.attribute(head.address.is_v4() ? Attribute::client_id : Attribute::duid);
  if (head.prefix_length != record.prefix_length) return false;
  const bool by_mac = record.mac && (head.flags & change_flag::keyed_by_id) == 0;
  return by_mac ? head.mac == record.mac : !id.empty() && equal(id, record.identifier);
}

// Only IPv6 has prefixes, which can overlap a lease at another address. Sorted and disjoint.
std::vector<Range> leased_ipv6(const Store& store) {
  std::vector<Range> ranges;
  store.scan_rows(Range{Address(Address::v4(0xffffffff).bits() + 1), Range::everything().last},
                  [&](Seq, Change row) {
                    if (const ChangeHead head = row.head(); head.is_lease())
                      ranges.push_back(range_of({head.address, head.prefix_length}));
                    return true;
                  });
  return merged(std::move(ranges));
}

std::vector<Range> ranges_of_subnets(const Topology& topology) {
  std::vector<Range> ranges;
  for (const Subnet& subnet : topology.subnets) {
    if (!subnet.retired) ranges.push_back(subnet.range);
  }
  return merged(std::move(ranges));
}

// Checks each record against its address's row, and gathers what the store and the workers get.
class ImportPlan {
 public:
  ImportPlan(const ServerView& server, const formats::LeaseList& records)
      : slots(server.worker_count()),
        published_(server.in_force()),
        now_(server.clock().now()),
        skew_(server.clock().skew()),
        leased_here_(leased_ipv6(server.store())) {
    size_t next = 0;
    server.store().scan_rows(Range::everything(), [&](Seq, Change row) {
      const ChangeHead head = row.head();
      if (head.state == State::ended) return true;
      for (; next < records.size() && records.address(next) < head.address; ++next)
        add(records[next], {});
      if (next < records.size() && records.address(next) == head.address) {
        add(records[next++], row);
      } else if (head.is_lease() && !head.address.is_v4()) {
        ++other_ipv6_leases;
      }
      return true;
    });
    for (; next < records.size(); ++next) add(records[next], {});
    warn_of_shared_macs();
  }

  ImportResult outcome;
  WriteBatch batch;
  std::vector<std::vector<Slot>> slots;  // of each worker
  std::vector<Range> conflicting;        // leases that overlap a pool or subnet of another size
  size_t other_ipv6_leases = 0;

 private:
  void add(formats::LeaseRecord record, std::optional<Change> live_row) {
    if (record.ends != infinite)
      record.ends = static_cast<Seconds>(std::clamp<int64_t>(record.ends + skew_, 0, infinite - 1));
    if (const auto reason = reason_to_skip(record, live_row)) {
      outcome.skips[*reason].add(formats::leased_text(record));
    } else if (!live_row) {
      add_new(record);
    } else if (record.is_lease() && record.ends > live_row->head().ends) {
      lengthen(*live_row, record.ends);
    } else {
      ++outcome.unchanged;
    }
  }

  std::optional<formats::Skip> reason_to_skip(const formats::LeaseRecord& record,
                                              std::optional<Change> row) const {
    if (record.state == State::ended) return formats::Skip::ended;
    if (record.is_lease() && has_passed(now_, record.ends)) return formats::Skip::ended;
    if (record.is_lease() && !record.mac && record.identifier.empty())
      return formats::Skip::no_client;
    if (!row) {
      const Prefix leased{record.address, record.prefix_length};
      if (snapshot_.topology->is_others(leased) && !snapshot_.place(leased).is_managed())
        return formats::Skip::other_share;
      if (overlaps_other(leased)) return formats::Skip::overlap;
      return snapshot_.topology->is_blocked(leased) ? std::optional(formats::Skip::held)
                                                    : std::nullopt;
    }
    if (!row->head().is_lease())
      return record.is_lease() ? std::optional(formats::Skip::quarantined) : std::nullopt;
    if (record.is_lease() && is_same_holder(record, *row)) return std::nullopt;
    return formats::Skip::held;
  }

  // A lease goes in as active. Its worker drains it if it has no place, as after any change.
  void add_new(const formats::LeaseRecord& record) {
    const Prefix leased{record.address, record.prefix_length};
    last_added_ = range_of(leased);
    if (conflict_finder_.conflicts(leased)) conflicting.push_back(last_added_);
    const Place place = snapshot_.place(leased);
    if (record.is_lease() && record.mac && leased.address.is_v4() &&
        !place.subnet->policy.identify_by_id)
      machines_.emplace_back(record.mac.bits(), place.subnet->link);
    const Host* host = record.is_lease() ? host_of(record, snapshot_) : nullptr;
    std::array<uint8_t, max_change_size> room;
    ChangeWriter writer(room.data(), head_of(record, place));
    formats::add_attributes(writer, record);
    if (host != nullptr) writer.add(Attribute::host, bytes_of(host->name));
    const Change change = writer.finish();
    batch.add(change);
    slots[place.subnet->link->owner].push_back(Slot::from(change));
    const bool is_kept = snapshot_.keeps(place, host, [](Prefix) { return true; });
    ++(!record.is_lease() ? outcome.declined : is_kept ? outcome.active : outcome.draining);
  }

  // The records come in the order of their addresses, so only the last can reach over the next.
  bool overlaps_other(Prefix leased) const {
    const Range range = range_of(leased);
    const auto is_swallowed = [&](const Range* subnet) {
      return subnet != nullptr && range.contains(*subnet);
    };
    return overlaps(leased_here_, range) || last_added_.overlaps(range) ||
           (leased.length != 0 && is_swallowed(first_overlap(subnets_, range)));
  }

  void warn_of_shared_macs() {
    std::ranges::sort(machines_);
    const size_t repeats = std::ranges::unique(machines_).size();
    machines_ = {};
    if (repeats == 0) return;
    outcome.warnings.push_back(
        fmt::format("some MACs have several IPv4 leases on one link ({} extra leases in all), and "
                    "each keeps only one after its next DISCOVER; if one MAC is shared by several "
                    "clients, set identify-by = \"client-id\" "
                    "first",
                    repeats));
  }

  // Unless the file names the MAC, the identifier alone decides who may renew.
  ChangeHead head_of(const formats::LeaseRecord& record, const Place& place) const {
    const bool by_id =
        !record.identifier.empty() && (!record.mac || place.subnet->policy.identify_by_id);
    const bool is_lease = record.is_lease();
    return {.address = record.address,
            .ends = is_lease ? record.ends : end_of_quarantine(record, place),
            .config_version = snapshot_.version,
            .mac = likely_mac(record),
            .flags = by_id ? change_flag::keyed_by_id : uint16_t{0},
            .event = is_lease ? Event::granted : Event::declined,
            .state = is_lease ? State::active : State::declined,
            .prefix_length = record.prefix_length};
  }

  // dhcpd leaves an address abandoned past its end, until the pool runs dry.
  Seconds end_of_quarantine(const formats::LeaseRecord& record, const Place& place) const {
    if (place.reserved_for != nullptr) return after(now_, LeaseManager::max_reserved_quarantine);
    if (record.ends != infinite && record.ends > now_) return record.ends;
    return after(now_, place.subnet->retired ? SubnetPolicy().decline_time
                                             : place.subnet->policy.decline_time);
  }

  void lengthen(Change row, Seconds ends) {
    Slot slot = Slot::from(row);
    slot.ends = ends;
    slot.lengthens_lease = true;
    slots[snapshot_.topology->subnet_or_stray(slot.address).link->owner].push_back(slot);
    ++outcome.extended;
  }

  const std::shared_ptr<const PublishedSnapshot> published_;
  const Snapshot& snapshot_ = published_->snapshot;
  const PrefixLengthConflicts conflict_finder_{*snapshot_.topology};
  const Seconds now_;
  const int64_t skew_;
  const std::vector<Range> leased_here_;
  const std::vector<Range> subnets_ = ranges_of_subnets(*snapshot_.topology);
  Range last_added_;
  std::vector<std::pair<uint64_t, const Link*>> machines_;
};

// As a fence, it lets no lease start.
const Snapshot& snapshot_of_nothing() {
  static const Snapshot nothing = [] {
    auto topology = std::make_shared<Topology>();
    topology->index();
    return Snapshot{.topology = std::move(topology), .hosts = std::make_shared<const HostIndex>()};
  }();
  return nothing;
}

void plan_server_duid(const ServerView& server, const Buffer& wanted, ImportPlan& plan) {
  const Buffer present = server.in_force()->snapshot.server_duid;
  plan.outcome.server_duid = wanted.empty() ? present : wanted;
  if (plan.outcome.server_duid == present) return;
  if (server.config()->server.pair) {
    throw ChangeRejected(
        {"each server of a pair needs a DUID of its own; import without the old server's, and its "
         "clients keep their addresses when they rebind"});
  }
  check_duid_can_change(server.config()->server.duid, wanted);
  plan.outcome.is_duid_new = true;
  put_server_duid(plan.batch, wanted);
  if (plan.other_ipv6_leases == 0) return;
  plan.outcome.warnings.push_back(fmt::format(
      "the clients of the IPv6 leases that were here before ({}) may know the former DUID; they "
      "keep their addresses, but renew only when they rebind",
      plan.other_ipv6_leases));
}

ImportPlan plan_for(const ServerView& server, const ImportRequest& request) {
  ImportPlan plan(server, request.records);
  plan_server_duid(server, request.server_duid, plan);
  return plan;
}

// Stored first, then handed over: after a crash between the two, start-up loads the rows.
ImportResult enact(ImportPlan plan, Configurator& configurator, WorkerPool& workers) {
  configurator.store_and_block(std::move(plan.batch), plan.conflicting, [&] {
    workers.command([&](unsigned worker) {
      workers.reserve(worker, plan.slots[worker].size());
      return Import{plan.slots[worker]};
    });
  });
  return std::move(plan.outcome);
}

}  // namespace

void check_duid_can_change(const Buffer& configured, const Buffer& imported) {
  if (configured.empty() || imported.empty() || configured == imported) return;
  throw ChangeRejected({fmt::format(
      "duid in [server] would undo the old server's DUID; set it to \"{}\" or remove it",
      to_hex(imported))});
}

void record_import(ServerControl& server, std::string_view author, const ImportResult& done) {
  if (done.imported() + done.extended == 0 && !done.is_duid_new) return;
  server.record(author, "imported", "leases",
                fmt::format("{} active, {} draining, {} declined, {} extended{}", done.active,
                            done.draining, done.declined, done.extended,
                            done.is_duid_new ? "; the DUID is " + to_hex(done.server_duid) : ""));
}

ImportResult Server::import_leases(ImportRequest request) {
  const auto admitted = admit_change();
  request.records.keep_latest();
  if (request.dry_run) return plan_for(*this, request).outcome;
  in_force();  // refuses while the server starts
  ImportResult outcome;
  between_changes([&] {
    publisher_.fence(&snapshot_of_nothing());
    try {
      ImportPlan plan = plan_for(*this, request);
      request.records = {};
      outcome = enact(std::move(plan), configurator_, workers_);
    } catch (const std::exception&) {
      publisher_.fence(nullptr);
      throw;
    }
    publisher_.fence(nullptr);
  });
  if (request.server_duid.empty()) return outcome;
  amend([&](Snapshot& snapshot) {
    if (Buffer stored = stored_server_duid(store_); !stored.empty())
      snapshot.server_duid = std::move(stored);
    return ChangeScope{.everything = false};
  });
  return outcome;
}

}  // namespace leasehold::server
