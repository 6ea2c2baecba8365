#include "control/server/versions/boot_switches.h"

#include <fmt/core.h>

#include <map>

#include "control/server/change_rejected.h"

namespace leasehold::server::boot_switches {
namespace {

constexpr std::string_view prefix = "host-boot/";

}  // namespace

void put(WriteBatch& batch, std::string_view host, std::optional<std::string> profile) {
  batch.documents.emplace_back(fmt::format("{}{}", prefix, host), std::move(profile));
}

void apply(const Store& store, std::vector<Host>& hosts) {
  std::map<std::string, ProfileId> switched;
  store.scan_documents(prefix, [&](std::string_view key, std::string_view profile) {
    switched.emplace(key.substr(prefix.size()), profile_id(profile));
  });
  for (Host& host : hosts) {
    if (const auto found = switched.find(host.name); found != switched.end())
      host.boot = found->second;
  }
}

void drop_orphans(WriteBatch& batch, const Store& store, const HostIndex& hosts) {
  store.scan_documents(prefix, [&](std::string_view key, std::string_view) {
    if (hosts.by_name(key.substr(prefix.size())) == nullptr) batch.erase(std::string(key));
  });
}

void check(const Snapshot& snapshot) {
  constexpr size_t listed = 20;
  std::vector<std::string> reasons;
  snapshot.hosts->for_each([&](const Host& host) {
    if (host.boot == 0 || snapshot.topology->profile(host.boot) != nullptr ||
        reasons.size() == listed)
      return;
    reasons.push_back(
        fmt::format("host \"{}\" was given a boot profile through the API that this file lacks; "
                    "keep the profile, "
                    "or change that with `leasectl host boot`",
                    host.name));
  });
  if (!reasons.empty()) throw ChangeRejected(std::move(reasons));
}

}  // namespace leasehold::server::boot_switches
