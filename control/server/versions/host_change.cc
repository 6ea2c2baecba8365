#include "control/server/versions/host_change.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "control/config/parse.h"
#include "control/http/message.h"
#include "control/server/change_rejected.h"
#include "control/server/versions/absent_hosts.h"
#include "control/server/versions/boot_switches.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/host_errors.h"
#include "control/server/versions/host_json.h"
#include "control/server/versions/mass_change.h"

namespace leasehold::server {
namespace {

constexpr size_t max_errors_sought = 2000;

std::string name_in(const Json& host) {
  const auto name = host.find("name");
  return name != host.end() && name->is_string()
             ? std::string(trimmed(name->get_ref<const std::string&>()))
             : "";
}

// "macs 52:54:00:13:2c:8d, addresses 10.0.0.7"
std::string values_text(const Json& host, std::span<const std::string_view> keys) {
  std::vector<std::string> parts;
  for (const std::string_view key : keys) {
    const Json& value = host.at(key);
    std::string text = key == "options" ? "anew" : (value.empty() ? "none" : to_text(value));
    std::erase_if(text, [](char letter) {
      return std::string_view(R"("[]{})").find(letter) != std::string_view::npos;
    });
    parts.push_back(fmt::format("{} {}", key, text));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class Planner {
 public:
  Planner(const HostChange& change, const Snapshot& current, const Store& store, int64_t wall_ms)
      : change_(change), current_(current), store_(store), wall_ms_(wall_ms), plan_{current} {
    ++plan_.next.version;
  }

  HostPlan run() && {
    for (const std::string& name : change_.remove) remove(name);
    for (const std::string& json : change_.put) put(Json::parse(json, nullptr, false));
    for (const std::string& json : change_.update) update(Json::parse(json, nullptr, false));
    if (change_.removes_others || !change_.update_selected.empty()) change_selected();
    // Only now, so that a request that reserves too much is refused before it takes more memory.
    for (const Host& host : added_) assess(host);
    if (current_.hosts->size() - replaced_.size() + added_.size() > max_hosts) {
      errors_.push_back(
          fmt::format("there would be more than {} hosts; remove some first", max_hosts));
    }
    throw_if_any(std::move(errors_));
    follow_absent_hosts();
    check_shares();
    warn_of_kept_switches();
    const HostIndex others = current_.hosts->changed(replaced_, {});
    plan_.next.hosts = std::make_shared<const HostIndex>(others.changed({}, added_));
    check_clashes(others);
    widen(plan_.scope, *current_.topology);
    return std::move(plan_);
  }

 private:
  // A retry finds it gone.
  void remove(const std::string& name) {
    const Host* host = current_.hosts->by_name(name);
    if (!is_first_mention(name)) return;
    if (host == nullptr) {
      ++plan_.counts.unchanged;
      return plan_.warnings.push_back(no_such_host(name));
    }
    if (!vacate(*host)) return;
    config_store::erase_host(plan_.batch, name);
    boot_switches::erase(plan_.batch, *host);
    ++plan_.counts.removed;
    removed_.push_back(host);
    plan_.records.push_back({"removed", "host " + name, summary(*host, {})});
  }

  void update(const Json& patch) {
    const Host* old = current_.hosts->by_name(name_in(patch));
    if (!patch.is_object()) return put(patch);
    if (old == nullptr) return put(patched_host(Json::object(), patch));
    const std::optional<std::string> stored = config_store::host(store_, old->name);
    Json host =
        stored ? Json::parse(*stored) : settings_in(host_json(*old, *current_.topology, store_));
    host["boot"] = text_or_null(old->boot_name);
    put(patched_host(std::move(host), patch), change_.insists_on_boot && patch.contains("boot"));
  }

  void change_selected() {
    std::set<std::string> names;
    current_.hosts->for_each([&](const Host& host) {
      if (change_.selector && !change_.selector->selects(host)) return;
      const bool stays = change_.removes_others && host_source(host) != "api";
      if (!stays && !named_.contains(host.name)) names.insert(host.name);
    });
    if (names.empty() && change_.selector && named_.empty())
      plan_.warnings.push_back(no_host_with(*change_.selector));
    Json patch = Json::parse(change_.update_selected, nullptr, false);
    for (const std::string& name : names) {
      if (change_.removes_others) {
        remove(name);
      } else {
        patch["name"] = name;
        update(patch);
      }
    }
  }

  void put(const Json& given, bool insists_on_boot = false) {
    ++position_;
    Json settings = settings_in(given);
    config::ParsedHost parsed = config::parse_host_json(to_text(settings));
    check_expansion(parsed.host);
    for (const std::string& error : parsed.errors) fail(name_in(given), error);
    if (!parsed.ok() || !is_first_mention(parsed.host.name)) return;
    Host& host = parsed.host;
    const Host* old = current_.hosts->by_name(host.name);
    check_switch_ports(given, host, old);
    if (old != nullptr) {
      settle_boot(host, *old, given, insists_on_boot);
      if (differing_keys(*old, host).empty()) {
        ++plan_.counts.unchanged;
        return;
      }
      if (!vacate(*old)) return;
      settings["boot"] = text_or_null(host.boot_name);
    }
    add(std::move(host), old, to_text(settings));
  }

  // What `host boot` set stays, unless the request gives the host another profile than it had. One
  // that names none leaves the host's own too, so that naming that again later is no change.
  void settle_boot(Host& host, const Host& old, const Json& given, bool insists) {
    const ProfileId named = host.boot;
    const bool is_as_read = given.value("boot-switch", Json()) == host.boot_name;
    if (is_as_read || (named == 0 && old.switched.lasting != 0 && !insists)) {
      host.boot_name = old.boot_name;
    } else if (insists || (named != 0 && host.boot_name != old.boot_name)) {
      return host.switch_boot({.lasting = named == old.switched.lasting ? named : 0});
    } else if (named != 0 && named != old.boot) {
      still_switched_.push_back(&old);
    }
    host.switch_boot(old.switched);
  }

  void add(Host host, const Host* old, std::string settings) {
    if (const ProfileId own = profile_id(host.boot_name);
        own != 0 && current_.topology->profile(own) == nullptr)
      return fail(host.name, no_such_profile(host.boot_name));
    config_store::put_host(plan_.batch, host.name, std::move(settings));
    if (old != nullptr) boot_switches::put(plan_.batch, host, old->switched, plan_.next, wall_ms_);
    ++(old != nullptr ? plan_.counts.updated : plan_.counts.added);
    plan_.with_new_settings.push_back(host.name);
    added_.push_back(std::move(host));
  }

  void assess(const Host& host) {
    check_addresses(host);
    check_prefixes(host);
    const Host* old = current_.hosts->by_name(host.name);
    plan_.records.push_back({old != nullptr ? "updated" : "added", "host " + host.name,
                             summary(host, old != nullptr ? *old : Host())});
    widen(plan_.scope, host);
  }

  // What the host has that `other` has not.
  std::string summary(const Host& host, const Host& other) const {
    return values_text(host_json(host, *current_.topology, store_), differing_keys(host, other));
  }

  bool is_first_mention(const std::string& name) {
    if (named_.insert(name).second) return true;
    std::string error = fmt::format("host {} is named twice; name it once", quoted_name(name));
    if (std::ranges::count(errors_, error) == 0) fail(name, error);
    return false;
  }

  bool vacate(const Host& host) {
    if (host_source(host) != "api") {
      fail(host.name, change_it_where_it_is(host, current_));
      return false;
    }
    replaced_.push_back(&host);
    widen(plan_.scope, host);
    return true;
  }

  void fail(const std::string& name, const std::string& error) {
    const std::string subject =
        name.empty() ? fmt::format("host {} of the request", position_) : "host " + in_quotes(name);
    const bool names_it = error.starts_with("host \"");
    const bool is_alone = change_.put.size() == 1 && change_.update.empty();
    errors_.push_back(names_it || is_alone ? error : subject + ": " + error);
    if (errors_.size() <= max_errors_sought) return;
    errors_.resize(100);
    errors_.push_back(fmt::format("and over {} more", max_errors_sought - 100));
    throw ChangeRejected(std::move(errors_));
  }

  // A few bytes can stand for many addresses.
  void check_expansion(const Host& host) {
    if ((addresses_ += host.addresses.size()) <= config::limits::reserved_addresses) return;
    throw http::HttpError(
        413, fmt::format("the hosts reserve more than {} addresses; give them longer prefixes",
                         config::limits::reserved_addresses));
  }

  void check_switch_ports(const Json& given, const Host& host, const Host* old) {
    const Json ports = given.value("switch-ports", Json::array());
    if (ports.empty() || ports == switch_ports_json(host)) return;
    if (old != nullptr && !host.ports.empty() && ports == switch_ports_json(*old)) return;
    fail(host.name, "switch-ports only informs; give circuit-ids and remote-id instead");
  }

  // A request that only removes means it. In any other, a host may be missing or renamed.
  void follow_absent_hosts() {
    const bool only_removes = position_ == 0;
    if (only_removes || plan_.counts.added + plan_.counts.removed == 0) return;
    AbsentHosts absent(store_, wall_ms_, plan_.batch);
    for (const Host* host : removed_) absent.note(*host);
    for (Host& host : added_) {
      if (current_.hosts->by_name(host.name) == nullptr) absent.take_back(host, plan_.next);
    }
  }

  void check_shares() {
    const auto leaves_its_disk = [&, disk = profile_id(disk_profile)](const Host& host) {
      const Host* old = current_.hosts->by_name(host.name);
      return old != nullptr && old->boot == disk && host.boot != disk;
    };
    const Share booted{"network-boot", "hosts",
                       static_cast<size_t>(std::ranges::count_if(added_, leaves_its_disk)),
                       current_.hosts->size(), many_hosts};
    require_confirmation({&booted, 1}, change_.terms, plan_.warnings);
    if (removed_.size() < many_hosts) return;
    Share gone{"remove", "hosts that came through the API", removed_.size(), 0, many_hosts};
    current_.hosts->for_each(
        [&](const Host& host) { gone.all += host_source(host) == "api" ? 1 : 0; });
    require_confirmation({&gone, 1}, change_.terms, plan_.warnings);
  }

  void warn_of_kept_switches() {
    if (still_switched_.empty()) return;
    const Host& first = *still_switched_.front();
    const size_t more = still_switched_.size() - 1;
    plan_.warnings.push_back(
        fmt::format("what `leasectl host boot` set still holds for host {}{}; run it without a "
                    "profile to end that",
                    quoted_name(first.name), more != 0 ? fmt::format(" and {} more", more) : ""));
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
      if (errors.size() == before) for_each_clash(host, *plan_.next.hosts, report);
      for_each_clash_on_links(host, *plan_.next.hosts, *current_.topology, report);
    }
    throw_if_any(std::move(errors));
  }

  const HostChange& change_;
  const Snapshot& current_;
  const Store& store_;
  const int64_t wall_ms_;
  HostPlan plan_;
  size_t position_ = 0;
  size_t addresses_ = 0;
  std::set<std::string> named_;
  std::vector<const Host*> removed_;
  std::vector<const Host*> replaced_;  // those too
  std::vector<const Host*> still_switched_;
  std::vector<Host> added_;
  std::vector<std::string> errors_;
};

}  // namespace

HostPlan plan_hosts(const HostChange& change, const Snapshot& current, const Store& store,
                    int64_t wall_ms) {
  return Planner(change, current, store, wall_ms).run();
}

}  // namespace leasehold::server
