#include "control/server/versions/boot_switches.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "control/server/change_rejected.h"

namespace leasehold::server::boot_switches {
namespace {

constexpr std::string_view lasting_prefix = "host-boot/";
constexpr std::string_view once_prefix = "host-boot-once/";

std::string key_for(std::string_view prefix, const Host& host) {
  return std::string(prefix) + host.name;
}

}  // namespace

void put(WriteBatch& batch, const Host& host, BootSwitch before, const Snapshot& next,
         int64_t wall_ms) {
  const auto [lasting, once] = host.switched;
  const auto name_of = [&](ProfileId id) { return next.topology->profile(id)->name; };
  if (lasting != before.lasting) {
    batch.documents.emplace_back(key_for(lasting_prefix, host),
                                 lasting != 0 ? std::optional(name_of(lasting)) : std::nullopt);
  }
  if (once == before.once) return;
  if (once == 0) return batch.erase(key_for(once_prefix, host));
  batch.put(key_for(once_prefix, host),
            to_text({{"profile", name_of(once)}, {"version", next.version}, {"wall-ms", wall_ms}}));
}

void erase(WriteBatch& batch, const Host& host) {
  if (host.switched.lasting != 0) batch.erase(key_for(lasting_prefix, host));
  if (host.switched.once != 0) batch.erase(key_for(once_prefix, host));
}

void apply(const Store& store, std::vector<Host>& hosts) {
  std::map<std::string, BootSwitch> switched;
  store.scan_documents(lasting_prefix, [&](std::string_view key, std::string_view profile) {
    switched[std::string(key.substr(lasting_prefix.size()))].lasting = profile_id(profile);
  });
  for (const auto& [name, once] : for_one_boot(store))
    switched[name].once = profile_id(once.profile);
  for (Host& host : hosts) {
    if (const auto found = switched.find(host.name); found != switched.end())
      host.switch_boot(found->second);
  }
}

void drop_orphans(WriteBatch& batch, const Store& store, const HostIndex& hosts) {
  for (const std::string_view prefix : {lasting_prefix, once_prefix}) {
    store.scan_documents(prefix, [&](std::string_view key, std::string_view) {
      if (hosts.by_name(key.substr(prefix.size())) == nullptr) batch.erase(std::string(key));
    });
  }
}

std::map<std::string, Once, std::less<>> for_one_boot(const Store& store) {
  std::map<std::string, Once, std::less<>> found;
  store.scan_documents(once_prefix, [&](std::string_view key, std::string_view value) {
    const Json json = Json::parse(value);
    found.emplace(key.substr(once_prefix.size()),
                  Once{json.at("profile"), json.at("version"), json.at("wall-ms")});
  });
  return found;
}

void check(const Snapshot& snapshot) {
  constexpr size_t listed = 20;
  const auto is_missing = [&](ProfileId id) {
    return id != 0 && snapshot.topology->profile(id) == nullptr;
  };
  std::vector<std::string> reasons;
  snapshot.hosts->for_each([&](const Host& host) {
    const bool lacks_profile = is_missing(host.boot) || is_missing(host.lasting_boot());
    if (reasons.size() < listed && host.switched.once != 0 &&
        snapshot.topology->share != PairShare::all) {
      reasons.push_back(fmt::format(
          "host \"{0}\" is to boot a profile once, which a pair cannot do; wait for that boot "
          "before you add [pair], or end it with `leasectl host boot {0} PROFILE`",
          host.name));
    }
    if (!lacks_profile || reasons.size() >= listed) return;
    reasons.push_back(
        fmt::format("host \"{}\" was given a boot profile through the API that this file lacks; "
                    "keep the profile, or change that with `leasectl host boot`",
                    host.name));
  });
  if (!reasons.empty()) throw ChangeRejected(std::move(reasons));
}

}  // namespace leasehold::server::boot_switches
