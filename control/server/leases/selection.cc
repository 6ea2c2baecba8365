#include "control/server/leases/selection.h"

#include <fmt/core.h>

#include "base/ranges.h"
#include "control/server/server_view.h"
#include "control/server/versions/retained_ranges.h"

namespace leasehold::server {
namespace {

Held held_in(const ChangeHead& head) {
  return {head.address, head.mac, head.state, (head.flags & change_flag::evicted) != 0};
}

void drop_empty(std::vector<AddressRecord>& records) {
  std::erase_if(records,
                [](const AddressRecord& each) { return !each.row() && !each.observation; });
}

std::string subject_of(const LookupKey& key) {
  if (const auto* name = std::get_if<std::string>(&key)) return "host " + *name;
  if (const auto* mac = std::get_if<Mac>(&key)) return "mac " + to_string(*mac);
  const Prefix leased = std::get<Prefix>(key);
  return leased.length == 0 ? "address " + to_string(leased.address)
                            : "prefix " + to_string(leased);
}

struct Search {
  Selected operator()(const LookupKey& key) const {
    const Selector selector(key, published->snapshot);
    Selected found{.listed = records_of(server, selector)};
    const bool is_on_record = std::ranges::any_of(
        found.listed, [](const AddressRecord& each) { return each.is_held() || each.observation; });
    const auto* name = std::get_if<std::string>(&key);
    if (name != nullptr && selector.host() == nullptr && !is_on_record) {
      throw ChangeRejected({fmt::format(
          "there is no host \"{}\", and no lease under that name; `leasectl hosts` lists the hosts",
          to_printable(bytes_of(*name)))});
    }
    for (AddressRecord& record : found.listed) {
      if (const auto row = record.row(); row && takes(row->head())) {
        found.held.push_back(held_in(row->head()));
      } else {
        record.stored_row.clear();
      }
      if (!with_observations) record.observation.reset();
      if (record.observation) found.observed.push_back(record.address);
    }
    drop_empty(found.listed);
    return found;
  }

  // Only the exact prefix will do, so that a mistyped length selects nothing.
  Selected operator()(WholeSubnet wanted) const {
    const Topology& topology = *published->snapshot.topology;
    std::vector<Range> ranges;
    for (const Subnet& subnet : topology.subnets) {
      if (subnet.cidr == wanted.cidr)
        for_each_range(subnet, [&](Range range) { ranges.push_back(range); });
    }
    if (ranges.empty()) {
      throw ChangeRejected({fmt::format(
          "there is no subnet {}; `leasectl pools` lists the subnets, and --range takes any others",
          to_string(wanted.cidr))});
    }
    return within(merged(std::move(ranges)), wanted.cidr.address.family());
  }

  Selected operator()(Range range) const { return within({range}, range.first.family()); }

  // A wide IPv6 range lies around the IPv4 addresses, and does not mean them.
  Selected within(const std::vector<Range>& ranges, Family family) const {
    const auto is_inside = [&](Prefix leased) {
      return leased.address.family() == family && covers(ranges, range_of(leased));
    };
    Selected found;
    server.store().scan_rows(ranges, [&](Seq, Change row) {
      const ChangeHead head = row.head();
      if (is_inside({head.address, head.prefix_length}) && takes(head))
        found.held.push_back(held_in(head));
      return true;
    });
    if (with_observations) {
      for (const Observation& observation : server.neighbours().observations()) {
        if (is_inside({observation.address, 0})) found.observed.push_back(observation.address);
      }
      std::ranges::sort(found.observed);
    }
    list_first(found);
    return found;
  }

  void list_first(Selected& found) const {
    std::vector<Address> first;
    for (size_t i = 0; i < Selected::max_listed; ++i) {
      if (i < found.held.size()) first.push_back(found.held[i].address);
      if (i < found.observed.size()) first.push_back(found.observed[i]);
    }
    sort_distinct(first);
    first.resize(std::min(first.size(), Selected::max_listed));
    found.listed = records_at(server, first);
    for (AddressRecord& record : found.listed) {
      if (!std::ranges::binary_search(found.held, record.address, {}, &Held::address))
        record.stored_row.clear();
      if (!std::ranges::binary_search(found.observed, record.address)) record.observation.reset();
    }
  }

  bool takes(const ChangeHead& head) const {
    return (head.is_lease() || head.state == State::declined) && filter(held_in(head));
  }

  const ServerView& server;
  const HeldFilter filter;
  const bool with_observations;
  const std::shared_ptr<const PublishedSnapshot> published = server.in_force();
};

}  // namespace

std::string object_of(const Selection& selection) {
  if (const auto* key = std::get_if<LookupKey>(&selection)) return subject_of(*key);
  if (const auto* range = std::get_if<Range>(&selection)) return "range " + to_string(*range);
  return "subnet " + to_string(std::get<WholeSubnet>(selection).cidr);
}

size_t Selected::count(State state) const { return std::ranges::count(held, state, &Held::state); }

void Selected::keep_held(std::span<const Address> addresses) {
  const auto is_kept = [&](Address each) { return std::ranges::binary_search(addresses, each); };
  std::erase_if(held, [&](const Held& each) { return !is_kept(each.address); });
  for (AddressRecord& record : listed) {
    if (!is_kept(record.address)) record.stored_row.clear();
  }
  drop_empty(listed);
}

Selected select_held(const ServerView& server, const Selection& selection,
                     const HeldFilter& filter) {
  return std::visit(Search{server, filter, false}, selection);
}

Selected select_all(const ServerView& server, const Selection& selection) {
  return std::visit(Search{server, [](const Held&) { return true; }, true}, selection);
}

}  // namespace leasehold::server
