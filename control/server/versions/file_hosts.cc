#include "control/server/versions/file_hosts.h"

#include <fmt/core.h>

#include <set>

#include "control/server/change_rejected.h"
#include "control/server/versions/host_change.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/host_errors.h"

namespace leasehold::server {
namespace {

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

}  // namespace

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
                                                 std::string_view file_name,
                                                 const LineOrigins& origins) {
  std::vector<const Host*> replaced = listed_rivals(hosts, current);
  current.for_each([&](const Host& host) {
    if (host.line != 0) replaced.push_back(&host);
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
          "{}: {} belongs to host {}, which was added through the API; remove that with "
          "`leasectl host remove`",
          origins.place(file_name, host.line), what, quoted_name(other.name)));
    };
    if (const Host* namesake = stored.by_name(host.name)) report("the name", *namesake);
    for_each_clash(host, stored, report);
  }
  throw_if_any(std::move(errors));
  return std::make_shared<const HostIndex>(stored.changed({}, std::move(hosts)));
}

}  // namespace leasehold::server
