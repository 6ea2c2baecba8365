#include "control/server/versions/host_change.h"

#include <fmt/core.h>

#include <set>

#include "control/config/parse.h"
#include "control/server/change_rejected.h"
#include "control/server/versions/host_checks.h"

namespace leasehold::server {
namespace {

constexpr size_t max_reasons = 100;

bool is_from_file(const Host& host) { return host.line != 0; }

std::string quoted_name(std::string_view name) { return '"' + to_printable(bytes_of(name)) + '"'; }

std::string no_such_host(std::string_view name) {
  return fmt::format("there is no host {}; `leasectl hosts` lists them", quoted_name(name));
}

std::string no_such_profile(std::string_view name) {
  return fmt::format("there is no boot profile {}; name a [boot.NAME] of the file, or \"disk\"",
                     quoted_name(name));
}

std::string change_it_where_listed(const Host& host, const Listing& listing) {
  return fmt::format("host {} is at line {} of {}; change it there", quoted_name(host.name),
                     listing.line, to_printable(bytes_of(listing.file)));
}

// The file's hosts win over those of [dnsmasq], whose lines are then reported.
std::vector<const Host*> listed_rivals(std::span<const Host> hosts, const HostIndex& index) {
  std::set<const Host*> rivals;
  const auto note = [&](const std::string&, const Host& other) {
    if (other.listing) rivals.insert(&other);
  };
  for (const Host& host : hosts) {
    if (const Host* namesake = index.by_name(host.name)) note({}, *namesake);
    for_each_clash(host, index, note);
  }
  return {rivals.begin(), rivals.end()};
}

void throw_if_any(std::vector<std::string> reasons) {
  if (reasons.size() > max_reasons) {
    const size_t more = reasons.size() - max_reasons;
    reasons.resize(max_reasons);
    reasons.push_back(fmt::format("and {} more", more));
  }
  if (!reasons.empty()) throw ChangeRejected(std::move(reasons));
}

class Planner {
 public:
  explicit Planner(const Snapshot& current) : current_(current) {}

  void remove(const std::string& name) {
    if (current_.hosts->by_name(name) == nullptr) {
      errors_.push_back(no_such_host(name));
    }
    vacate(name);
  }

  void put(const std::string& json, size_t position, bool alone) {
    config::ParsedHost parsed = config::parse_host_json(json);
    for (const std::string& error : parsed.errors) {
      errors_.push_back(alone ? error
                              : fmt::format("host {} of the request: {}", position + 1, error));
    }
    if (!parsed.ok()) return;
    vacate(parsed.host.name);
    check_addresses(parsed.host);
    check_prefixes(parsed.host);
    if (parsed.host.boot != 0 && current_.topology->profile(parsed.host.boot) == nullptr) {
      errors_.push_back(no_such_profile(parsed.host.boot_name));
    }
    widen(plan_.scope, parsed.host);
    plan_.names.push_back(parsed.host.name);
    added_.push_back(std::move(parsed.host));
  }

  HostPlan finish() {
    if (current_.hosts->size() - removed_.size() + added_.size() > max_hosts) {
      errors_.push_back(
          fmt::format("there would be more than {} hosts; remove some first", max_hosts));
    }
    throw_if_any(std::move(errors_));
    const HostIndex others = current_.hosts->changed(removed_, {});
    plan_.hosts = std::make_shared<const HostIndex>(others.changed({}, added_));
    check_clashes(others);
    widen(plan_.scope, *current_.topology);
    return std::move(plan_);
  }

 private:
  void vacate(const std::string& name) {
    if (!named_.insert(name).second) {
      return errors_.push_back(
          fmt::format("host {} is named twice; name it once", quoted_name(name)));
    }
    const Host* host = current_.hosts->by_name(name);
    if (host == nullptr) return;
    if (is_from_file(*host)) {
      errors_.push_back(
          fmt::format("host {} is at line {} of the configuration file; change it there",
                      quoted_name(name), current_.hosts->line_of(*host)));
    }
    if (host->listing) errors_.push_back(change_it_where_listed(*host, *host->listing));
    removed_.push_back(host);
    widen(plan_.scope, *host);
  }

  void check_addresses(const Host& host) {
    for (const Address address : host.addresses) {
      const Subnet* subnet = current_.topology->subnet_at(address);
      const std::string subject =
          fmt::format("address {} of host {}", to_string(address), quoted_name(host.name));
      if (subnet == nullptr || subnet->retired) {
        plan_.warnings.push_back(subject + " is in no subnet, so it is not given out");
      } else if (const auto objection = objection_to_reserving(address, *current_.topology)) {
        errors_.push_back(subject + " " + *objection);
      } else if (current_.hosts->routers().contains(address)) {
        errors_.push_back(subject + " is a router in a host's options; give another");
      }
    }
  }

  void check_prefixes(const Host& host) {
    for (const Prefix prefix : host.prefixes) {
      const Subnet* subnet = current_.topology->subnet_at(prefix.address);
      const std::string subject =
          fmt::format("prefix {} of host {}", to_string(prefix), quoted_name(host.name));
      if (subnet == nullptr || subnet->retired) {
        plan_.warnings.push_back(subject + " is in no pool, so it is not given out");
      } else if (subnet->pool_of(prefix.address, prefix.length) == nullptr) {
        errors_.push_back(subject +
                          " overlaps a pool or subnet that leases another size; give one of a "
                          "pool's delegated-length");
      }
    }
  }

  // With those that stay, and then with each other.
  void check_clashes(const HostIndex& others) const {
    std::vector<std::string> errors;
    for (const Host& host : added_) {
      const size_t before = errors.size();
      const auto report = [&](const std::string& what, const Host& other) {
        errors.push_back(fmt::format("{} of host {} belongs to host {}; take it from one of them",
                                     what, quoted_name(host.name), quoted_name(other.name)));
      };
      for_each_clash(host, others, report);
      if (errors.size() == before) for_each_clash(host, *plan_.hosts, report);
      for_each_clash_on_links(host, *plan_.hosts, *current_.topology, report);
    }
    throw_if_any(std::move(errors));
  }

  const Snapshot& current_;
  HostPlan plan_{.scope = {.everything = false}};
  std::set<std::string> named_;
  std::vector<const Host*> removed_;
  std::vector<Host> added_;
  std::vector<std::string> errors_;
};

}  // namespace

HostPlan plan_hosts(const HostChange& change, const Snapshot& current) {
  Planner planner(current);
  for (const std::string& name : change.remove) planner.remove(name);
  for (size_t i = 0; i < change.put.size(); ++i)
    planner.put(change.put[i], i, change.put.size() == 1);
  return planner.finish();
}

std::shared_ptr<const HostIndex> with_boot_profile(const Snapshot& current,
                                                   const std::string& host_name,
                                                   const std::optional<std::string>& profile) {
  const Host* host = current.hosts->by_name(host_name);
  if (host == nullptr) throw ChangeRejected({no_such_host(host_name)});
  if (host->listing) throw ChangeRejected({change_it_where_listed(*host, *host->listing)});
  Host switched = *host;
  const std::string& name = profile ? *profile : host->boot_name;
  switched.boot = profile_id(name);
  if ((profile || !name.empty()) && current.topology->profile(switched.boot) == nullptr)
    throw ChangeRejected({no_such_profile(name)});
  return std::make_shared<const HostIndex>(
      current.hosts->changed({&host, 1}, {std::move(switched)}));
}

void check_ports_on_links(const Snapshot& next, std::string_view file_name) {
  if (!next.hosts->has_other_selectors()) return;
  std::vector<std::string> errors;
  next.hosts->for_each([&](const Host& host) {
    const auto report = [&](const std::string& what, const Host& other) {
      if (host.name < other.name) return;
      errors.push_back(fmt::format(
          "{}: hosts {} and {} would both have {} on one link; give each its remote-id or relay",
          file_name, quoted_name(other.name), quoted_name(host.name), what));
    };
    for_each_clash_on_links(host, *next.hosts, *next.topology, report);
  });
  throw_if_any(std::move(errors));
}

std::shared_ptr<const HostIndex> with_file_hosts(const HostIndex& current, std::vector<Host> hosts,
                                                 std::string_view file_name) {
  std::vector<const Host*> replaced = listed_rivals(hosts, current);
  current.for_each([&](const Host& host) {
    if (is_from_file(host)) replaced.push_back(&host);
  });
  HostIndex stored = current.changed(replaced, {});
  stored.move_lines({});
  if (stored.size() + hosts.size() > max_hosts) {
    throw ChangeRejected(
        {fmt::format("{}: with the {} that were added through the API, there would be "
                     "more than {} hosts; remove some first",
                     file_name, stored.size(), max_hosts)});
  }
  std::vector<std::string> errors;
  for (const Host& host : hosts) {
    const auto report = [&](const std::string& what, const Host& other) {
      errors.push_back(fmt::format(
          "{}:{}: {} belongs to host {}, which was added through the API; remove that with "
          "`leasectl host remove`",
          file_name, host.line, what, quoted_name(other.name)));
    };
    if (const Host* namesake = stored.by_name(host.name)) report("the name", *namesake);
    for_each_clash(host, stored, report);
  }
  throw_if_any(std::move(errors));
  return std::make_shared<const HostIndex>(stored.changed({}, std::move(hosts)));
}

}  // namespace leasehold::server
