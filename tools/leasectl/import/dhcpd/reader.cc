// The declarations of dhcpd.conf(5), and what each inherits from those around it.

#include "tools/leasectl/import/dhcpd/classes.h"
#include "tools/leasectl/import/dhcpd/values.h"

namespace leasehold::importer {
namespace {

using namespace dhcpd;

constexpr int64_t dhcpd_lease_s = 43'200;
constexpr int64_t default_longest_lease_s = 86'400;

template <class Visit>
void for_each_statement(const Block& block, Visit visit) {
  for (const Statement& statement : block) {
    visit(statement);
    for_each_statement(statement.block, visit);
  }
}

bool has_any(const Block& block, std::string_view keywords) {
  bool found = false;
  for_each_statement(block, [&](auto& each) { found |= is_among(each.keyword(), keywords); });
  return found;
}

struct DhcpdScope {
  Layers layers;  // from the top down to this one
  Layers inner;   // those of them that stand above a subnet's: groups, and the pool or host
  std::string link;
  std::optional<Prefix> subnet;
  bool names_hosts = false;  // use-host-decl-names
};

class DhcpdConfigReader {
 public:
  DhcpdConfigReader(const Block& file, SourceModel& site)
      : site_(site),
        family_(has_any(file, "subnet6") ||
                        (!has_any(file, "subnet") && has_any(file, "fixed-address6"))
                    ? Family::v6
                    : Family::v4),
        parameters_(family_, options_, site.notes) {}

  void read(const Block& file, SourceLocation place) {
    for_each_statement(file, [&](const Statement& each) {
      if (is_among(each.keyword(), "class subclass")) classes_.declare(each);
      if (DhcpdOptions::is_definition(each))
        site_.notes.attempt(each.place, [&] { options_.define(each); });
    });
    Rules& defaults = site_.new_layer() = options_.containers();
    defaults.push_back(time_rule(place, keys::lease_time, dhcpd_lease_s));
    defaults.push_back(time_rule(place, keys::longest_lease, default_longest_lease_s));
    Rules of_classes = classes_.read(family_, options_, site_);
    class_layer_ = &(site_.new_layer() = std::move(of_classes));
    read_scope(file, {{&defaults}}, false);
    place_pools();
  }

 private:
  using Own = std::function<bool(const Statement&)>;

  // `read_own` returns whether the statement was one that only this kind of scope has.
  DhcpdScope read_scope(const Block& block, DhcpdScope scope, bool is_inner,
                        const Own& read_own = {}) {
    Rules& rules = site_.new_layer();
    scope.layers.push_back(&rules);
    if (is_inner) scope.inner.push_back(&rules);
    for (const Statement& each : block) {
      if (each.keyword() == "use-host-decl-names") scope.names_hosts = flag_of(each);
    }
    for (std::span rest(block); !rest.empty();) {
      bool is_read = true;
      site_.notes.attempt(rest.front().place, [&] {
        is_read = (read_own && read_own(rest.front())) || read_declaration(rest.front(), scope);
      });
      if (is_read) {
        rest = rest.subspan(1);
      } else {
        parameters_.read(rest, {}, rules);
      }
    }
    return scope;
  }

  bool read_declaration(const Statement& statement, DhcpdScope scope) {
    const std::string keyword = statement.keyword();
    if (is_among(keyword, "range range6 prefix6")) {
      pools_.push_back({extent_of(statement), scope.subnet});
      pools_.back().pool.layers = scope.inner;
    } else if (is_among(keyword, "subnet subnet6")) {
      read_subnet(statement, std::move(scope));
    } else if (!statement.has_block) {
      return keyword == "subclass";
    } else if (keyword == "shared-network" && statement.words.size() == 2) {
      scope.link = statement.words[1].text;
      read_scope(statement.block, std::move(scope), false);
    } else if (keyword == "group") {
      read_scope(statement.block, std::move(scope), !has_any(statement.block, "subnet*"));
    } else if (is_among(keyword, "pool pool6")) {
      read_pool(statement, std::move(scope));
    } else if (keyword == "host" && statement.words.size() == 2) {
      read_host(statement, std::move(scope));
    } else {
      return is_among(keyword, "class subclass");
    }
    return true;
  }

  void read_subnet(const Statement& statement, DhcpdScope scope) {
    const Prefix cidr = cidr_of(statement);
    if (cidr.address.family() != family_)
      fail(statement.place, "the file has subnets of both families",
           "give each a file, as dhcpd needs");
    scope.subnet = cidr;
    scope = read_scope(statement.block, std::move(scope), false);
    scope.layers.push_back(class_layer_);
    by_last_.emplace(cidr.range().last, site_.subnets.size());
    site_.subnets.push_back({.place = statement.place,
                             .cidr = cidr,
                             .link = scope.link,
                             .layers = scope.layers,
                             .is_idle = statement.block.empty()});
  }

  void read_pool(const Statement& statement, DhcpdScope scope) {
    const size_t first = pools_.size();
    std::optional<MatchCondition> allowed;
    MatchCondition not_denied;
    read_scope(statement.block, std::move(scope), true, [&](const Statement& each) {
      if (!is_among(each.keyword(), "allow deny ignore")) return false;
      const bool allows = each.keyword() == "allow";
      const std::optional<MatchCondition> clients = clients_of(each);
      if (clients && allows) allowed = allowed ? *allowed || *clients : *clients;
      if (clients && !allows) not_denied = not_denied && !*clients;
      return clients.has_value();
    });
    for (LoosePool& loose : std::span(pools_).subspan(first)) {
      SourcePool& pool = loose.pool;
      pool.admits = MatchCondition::unknown();
      site_.notes.attempt(pool.place,
                          [&] { pool.admits = allowed.value_or(MatchCondition()) && not_denied; });
    }
  }

  std::optional<MatchCondition> clients_of(const Statement& permit) {
    const std::string what = phrase_of(permit);
    if (what == "members-of") return classes_.members_of(permit.place, permit.words.back().text);
    if (what == "known-clients") return MatchCondition(known_host());
    if (what == "unknown-clients") return !MatchCondition(known_host());
    if (is_among(what, "all-clients unauthenticated-clients")) return MatchCondition();
    if (is_among(what, "dynamic-bootp-clients authenticated-clients"))
      return MatchCondition::never();
    return what.starts_with("after") ? std::optional(MatchCondition::unknown()) : std::nullopt;
  }

  void read_host(const Statement& statement, DhcpdScope scope) {
    SourceHost host{statement.place, family_, statement.words[1].text};
    if (scope.subnet) host.near = scope.subnet->address;
    scope = read_scope(statement.block, std::move(scope), true,
                       [&](const Statement& each) { return read_identity(each, host); });
    host.layers = scope.inner;
    if (scope.names_hosts && family_ == Family::v4) {
      Rules& name = site_.new_layer();
      name.push_back(
          {statement.place, keys::option(family_, 12), host.name, config::OptionType::text});
      host.layers.insert(host.layers.begin(), &name);
    }
    site_.hosts.push_back(std::move(host));
  }

  // A pool of a shared network belongs to the subnet that its addresses are in.
  void place_pools() {
    for (auto& [pool, around] : pools_) {
      const Address inside = around ? around->address : pool.range.first;
      const auto found = by_last_.lower_bound(inside);
      SourceSubnet* subnet = found != by_last_.end() ? &site_.subnets[found->second] : nullptr;
      if (subnet == nullptr ||
          (pool.delegated_length == 0 && !subnet->cidr.range().contains(pool.range)))
        fail(pool.place, "the range lies outside its subnet", "move it to one that contains it");
      subnet->is_idle = false;
      subnet->pools.push_back(std::move(pool));
    }
  }

  struct LoosePool {
    SourcePool pool;
    std::optional<Prefix> subnet;
  };

  SourceModel& site_;
  Family family_;
  DhcpdOptions options_;
  Parameters parameters_;
  DhcpdClasses classes_;
  const Rules* class_layer_ = nullptr;
  std::vector<LoosePool> pools_;
  std::map<Address, size_t> by_last_;  // this file's subnets
};

}  // namespace

void read_dhcpd_config(const Job& job, SourceFiles& files, SourceModel& site) {
  for (const std::string& path : job.paths) {
    const SourceFile file = files.open(path);
    const Block block = formats::parse_dhcpd_conf(file, files);
    if (block.empty()) site.notes.add({file.name}, "the file has no statement", "check the path");
    DhcpdConfigReader(block, site).read(block, {file.name});
  }
}

}  // namespace leasehold::importer
