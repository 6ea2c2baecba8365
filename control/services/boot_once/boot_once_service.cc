#include "control/services/boot_once/boot_once_service.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/json.h"
#include "control/server/decisions/decision_memory.h"
#include "control/sys/log.h"

namespace leasehold::services {
namespace {

constexpr std::string_view begun_prefix = "host-boot-begun/";
constexpr std::string_view system_has_asked = "a system has asked for its address after the boot";
// More than can have been stored, and not yet read, when the last active server stopped.
constexpr Seq events_read_again = 1'000'000;

std::string begun_key(std::string_view host) { return fmt::format("{}{}", begun_prefix, host); }

}  // namespace

void BootOnceService::start() {
  thread_.emplace("boot-once", [this] { return step(); });
}

std::chrono::microseconds BootOnceService::step() {
  if (!started_) load();
  server::WriteBatch batch;
  const Seq head = server_.store().head();
  follow_version(batch);
  if (pending_.empty()) {
    read_ = head;
  } else {
    read_events(batch);
    read_proxy_decisions(batch);
  }
  if (!batch.documents.empty()) server_.submit(std::move(batch));
  end_boots();
  return std::chrono::milliseconds(200);
}

void BootOnceService::load() {
  const Store& store = server_.store();
  started_ = server_.clock().now();
  read_ = store.head() - std::min(store.head(), events_read_again);
  store.scan_documents(begun_prefix, [&](std::string_view key, std::string_view value) {
    const Json json = Json::parse(value);
    begun_.emplace(key.substr(begun_prefix.size()),
                   Boot{json.at("version"), json.at("seq"), json.at("time"),
                        Mac::parse(json.at("mac").get<std::string>()).value_or(Mac()),
                        Address::parse(json.at("address").get<std::string>()).value_or(Address())});
  });
}

// Workers take a version only once it is published.
void BootOnceService::follow_version(server::WriteBatch& batch) {
  const uint32_t version = server_.published()->snapshot.version;
  if (std::exchange(version_, version) == version) return;
  pending_ = server::boot_switches::for_one_boot(server_.store());
  std::erase_if(begun_, [&](const auto& entry) {
    const auto once = pending_.find(entry.first);
    if (once != pending_.end() && once->second.version == entry.second.version) return false;
    batch.erase(begun_key(entry.first));
    over_.erase(entry.first);
    return true;
  });
}

// It stops before the events of a version that it does not know yet.
void BootOnceService::read_events(server::WriteBatch& batch) {
  const Store& store = server_.store();
  read_ = std::max(read_, store.oldest() - 1);
  (void)store.scan_events(read_, [&](Seq seq, Stamp stamp, Change change) {
    if (change.head().event == Event::applied && change.head().config_version > version_)
      return false;
    note(read_ = seq, stamp.lease_time, change, batch);
    return true;
  });
}

void BootOnceService::note(Seq seq, Seconds time, Change change, server::WriteBatch& batch) {
  const ChangeHead head = change.head();
  if (head.event != Event::granted && head.event != Event::renewed) return;
  const auto once = pending_.find(text_of(change.attribute(Attribute::host)));
  if (once == pending_.end() || head.stage == Stage::unknown) return;
  const std::string& host = once->first;
  const uint32_t version = once->second.version;
  const auto begun = begun_.find(host);
  if (head.config_version < version || (begun != begun_.end() && seq <= begun->second.seq)) return;
  if (head.stage != Stage::system)
    return begin(host, {version, seq, time, head.mac, head.address}, batch);
  // A renewal on another of the host's MACs may be its BMC's.
  if (begun != begun_.end() && (head.mac == begun->second.mac || head.event == Event::granted))
    over_.emplace(host, system_has_asked);
}

// A proxy grants no lease, and so makes no event.
void BootOnceService::read_proxy_decisions(server::WriteBatch& batch) {
  const auto config = server_.config();
  if (std::ranges::none_of(config->subnets, [](const auto& each) { return each.policy.proxy; }))
    return;
  const auto published = server_.published();
  for (const auto& [name, once] : pending_) {
    const Host* host = published->snapshot.hosts->by_name(name);
    if (host == nullptr) continue;
    const auto [request, boot] = server_.decisions().of_host(*host);
    const auto begun = begun_.find(name);
    if (boot && boot->is_proxy && boot->wall_ms >= once.wall_ms &&
        text_of(boot->text(DecisionText::profile)) == once.profile) {
      const auto time = static_cast<Seconds>(boot->wall_ms / 1000 + server_.clock().skew());
      if (begun == begun_.end() || begun->second.time < time)
        begin(name, {once.version, 0, time, boot->mac, boot->subnet.address}, batch);
    }
    const bool is_of_proxy = begun != begun_.end() && begun->second.seq == 0;
    if (is_of_proxy && request && request->stage == Stage::system &&
        request->mac == begun->second.mac)
      over_.emplace(name, system_has_asked);
  }
}

void BootOnceService::begin(const std::string& host, const Boot& boot, server::WriteBatch& batch) {
  begun_[host] = boot;
  batch.put(begun_key(host), to_text({{"version", boot.version},
                                      {"seq", boot.seq},
                                      {"time", boot.time},
                                      {"mac", to_string(boot.mac)},
                                      {"address", to_string(boot.address)}}));
}

void BootOnceService::end_boots() {
  for (const auto& [host, boot] : begun_) {
    if (server_.clock().now() >= std::max(boot.time, *started_) + silence_that_ends)
      over_.emplace(host, "its firmware last asked five minutes ago");
  }
  if (over_.empty() || server_.is_disk_full()) return;
  const auto published = server_.published();
  server::BootChange change{.terms = {.author = "leasehold", .is_confirmed = true}};
  for (const auto& [name, reason] : over_) {
    const Host* host = published->snapshot.hosts->by_name(name);
    if (host == nullptr) continue;
    auto& target = change.targets.emplace_back(server::BootChange::Target{name, {}, {}, reason});
    if (would_boot_it_again(*host, published->snapshot)) target.lasting = disk_profile;
  }
  change.terms.precondition = [&] {
    if (server_.published()->snapshot.version != version_)
      throw server::ChangeRejected({"the hosts have changed meanwhile"});
  };
  try {
    server_.switch_boot(change);
  } catch (const server::ChangeRejected& refusal) {
    log::debug("the end of a single boot is put off: {}", refusal.what());
  }
}

// Once means once, also if the profile is one that the machine may get anyway: in either family,
// or as a member of a class.
bool BootOnceService::would_boot_it_again(const Host& host, const Snapshot& snapshot) const {
  const ProfileId once = host.switched.once;
  if (const ProfileId lasting = host.lasting_boot()) return lasting == once;
  const Subnet* own = snapshot.topology->subnet_at(begun_.at(host.name).address);
  const auto is_on_link = [&](const Subnet& subnet) {
    return own != nullptr && subnet.link == own->link && subnet.boot != nullptr &&
           subnet.boot->id == once;
  };
  const auto is_of_class = [&](const ClientClass& each) {
    return profile_id(each.boot_name) == once;
  };
  const auto config = server_.config();
  return std::ranges::any_of(snapshot.topology->subnets, is_on_link) ||
         std::ranges::any_of(config->classes, is_of_class);
}

}  // namespace leasehold::services
