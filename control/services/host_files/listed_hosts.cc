#include "control/services/host_files/listed_hosts.h"

#include <fmt/core.h>

#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "control/server/versions/host_change.h"
#include "control/server/versions/host_checks.h"
#include "dataplane/wire/dhcp4.h"

namespace leasehold::services {
namespace {

// Each request from a stranger is checked against all of them.
constexpr size_t max_wildcards = 256;

std::string key_of(const formats::dnsmasq::HostLine& line) {
  if (line.pattern) return formats::dnsmasq::to_string(*line.pattern);
  return line.macs.empty() ? "id:" + to_hex(line.client_ids.front())
                           : leasehold::to_string(line.macs.front());
}

// What no two hosts may share.
std::vector<std::string> claims_of(const formats::dnsmasq::HostLine& line) {
  std::vector<std::string> claims;
  for (const Mac mac : line.macs) claims.push_back("MAC " + leasehold::to_string(mac));
  for (const Address address : line.addresses)
    claims.push_back("address " + leasehold::to_string(address));
  for (const Buffer& id : line.client_ids) claims.push_back("client-id " + to_hex(id));
  return claims;
}

template <class T>
void add_missing(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& value : more) {
    if (std::ranges::count(list, value) == 0) list.push_back(value);
  }
}

void merge(Host& host, Listing& listing, const formats::dnsmasq::HostLine& line) {
  add_missing(host.macs, line.macs);
  add_missing(host.client_ids, line.client_ids);
  add_missing(host.addresses, line.addresses);
  for (const std::string& tag : line.tags) add_missing(listing.tags, {tag_id(tag)});
  listing.pattern = line.pattern;
  host.ignored |= line.ignored;
  if (host.lease_time == 0) host.lease_time = line.lease_time;
  if (!host.name.empty() || line.name.empty()) return;
  host.name = line.name;
  const Bytes label = bytes_of(std::string_view(line.name).substr(0, line.name.find('.')));
  host.options4 = OptionSet(std::array{Option{option4::hostname, {label.begin(), label.end()}}});
}

}  // namespace

// Makes the hosts of one change, each line checked against the hosts that stay and those before it.
class ListedHosts::Builder {
 public:
  Builder(const HostIndex& others, const Topology& topology, size_t wildcards)
      : others_(others), topology_(topology), wildcards_(wildcards) {}

  // Returns the problems of the lines that it leaves out.
  std::vector<std::string> add(const std::string& key, Machine& machine) {
    std::vector<std::string> problems;
    Host host;
    Listing listing;
    for (const auto& [file, line] : machine.sources) {
      if (const auto objection = objection_to(line, key)) {
        problems.push_back(
            fmt::format("{}:{}: {}", to_printable(bytes_of(file)), line.number, *objection));
        continue;
      }
      if (listing.line == 0) listing = {file, line.number};
      for (std::string& claim : claims_of(line)) claims_.emplace(std::move(claim), key);
      merge(host, listing, line);
    }
    if (listing.line == 0) return problems;
    wildcards_ += listing.pattern ? 1 : 0;
    name(host, key);
    machine.name = host.name;
    machine.listing = host.listing = std::make_shared<const Listing>(std::move(listing));
    hosts_.push_back(std::move(host));
    return problems;
  }

  std::vector<Host> hosts() && { return std::move(hosts_); }

 private:
  std::optional<std::string> objection_to(const formats::dnsmasq::HostLine& line,
                                          const std::string& key) const {
    std::optional<std::string> objection;
    const auto report = [&](const std::string& what, const std::string& owner) {
      objection =
          fmt::format("{} belongs to host {}; take it from one of them", what, in_quotes(owner));
    };
    server::for_each_clash(
        {.addresses = line.addresses, .macs = line.macs, .client_ids = line.client_ids}, others_,
        [&](const std::string& what, const Host& other) { report(what, other.name); });
    for (const std::string& claim : claims_of(line)) {
      const auto owner = claims_.find(claim);
      if (owner != claims_.end() && owner->second != key) report(claim, owner->second);
    }
    for (const Address address : line.addresses) {
      if (const auto rest = server::objection_to_reserving(address, topology_))
        objection = fmt::format("address {} {}", leasehold::to_string(address), *rest);
    }
    if (line.pattern && wildcards_ >= max_wildcards)
      objection = fmt::format("there are more than {} wildcards; use a [[class]] with mac-prefix",
                              max_wildcards);
    if (others_.size() + hosts_.size() >= server::max_hosts)
      objection = fmt::format("there are more than {} hosts; remove some", server::max_hosts);
    return objection;
  }

  // dnsmasq lets the NICs of a machine share a name, and a host needs its own.
  void name(Host& host, const std::string& key) {
    const auto is_free = [&](const std::string& name) {
      return others_.by_name(name) == nullptr && claims_.emplace("name " + name, key).second;
    };
    if (!host.name.empty() && is_free(host.name)) return;
    for (host.name = key; !is_free(host.name);) host.name += '+';
  }

  const HostIndex& others_;
  const Topology& topology_;
  size_t wildcards_;
  std::unordered_map<std::string, std::string> claims_;  // with the key of whose they are
  std::vector<Host> hosts_;
};

void ListedHosts::put(const std::string& file, std::vector<NumberedHostLine> lines) {
  std::vector<std::string>& keys = keys_by_file_[file];
  for (const std::string& key : std::exchange(keys, {})) {
    std::erase_if(machines_[key].sources,
                  [&](const Source& source) { return source.file == file; });
    changed_.insert(key);
  }
  for (NumberedHostLine& line : lines) {
    const std::string& key = keys.emplace_back(key_of(line));
    std::vector<Source>& sources = machines_[key].sources;
    sources.insert(std::ranges::upper_bound(sources, file, {}, &Source::file),
                   {file, std::move(line)});
    changed_.insert(key);
  }
  if (keys.empty()) keys_by_file_.erase(file);
}

void ListedHosts::recheck(const HostIndex& hosts) {
  for (const auto& [key, machine] : machines_) {
    if (host_of(machine, hosts) == nullptr || problems_.contains(key)) changed_.insert(key);
  }
}

const Host* ListedHosts::host_of(const Machine& machine, const HostIndex& hosts) {
  const Host* host = machine.listing ? hosts.by_name(machine.name) : nullptr;
  return host != nullptr && host->listing == machine.listing ? host : nullptr;
}

server::ChangeScope ListedHosts::apply_to(Snapshot& snapshot) {
  // What a line clashed with may be going now.
  for (const auto& [key, problems] : std::exchange(problems_, {})) changed_.insert(key);
  server::ChangeScope scope{.everything = false};
  server::widen(scope, *snapshot.topology);
  std::vector<const Host*> removed;
  std::vector<decltype(machines_)::iterator> rebuilt;
  for (const std::string& key : std::exchange(changed_, {})) {
    const auto found = machines_.find(key);
    if (const Host* host = host_of(found->second, *snapshot.hosts))
      server::widen(scope, *removed.emplace_back(host));
    found->second.listing = nullptr;
    if (found->second.sources.empty()) {
      machines_.erase(found);
    } else {
      rebuilt.push_back(found);
    }
  }
  std::ranges::sort(rebuilt, {}, [](auto machine) {
    const Source& first = machine->second.sources.front();
    return std::tie(first.file, first.line.number);
  });

  const HostIndex others = snapshot.hosts->changed(removed, {});
  Builder builder(others, *snapshot.topology,
                  wildcards_ -= std::ranges::count_if(removed, &Host::is_wildcard));
  for (const auto machine : rebuilt) {
    auto problems = builder.add(machine->first, machine->second);
    if (!problems.empty()) problems_[machine->first] = std::move(problems);
  }
  std::vector<Host> added = std::move(builder).hosts();
  wildcards_ += std::ranges::count_if(added, &Host::is_wildcard);
  for (const Host& host : added) server::widen(scope, host);
  snapshot.hosts = std::make_shared<const HostIndex>(others.changed({}, std::move(added)));
  return scope;
}

void ListedHosts::for_each_problem(const std::function<void(const std::string&)>& visit) const {
  for (const auto& [key, problems] : problems_) std::ranges::for_each(problems, visit);
}

}  // namespace leasehold::services
