// The part of the Configurator that works out and checks a change, and stores nothing.

#include <fmt/core.h>

#include <utility>

#include "control/config/compile.h"
#include "control/config/hidden_urls.h"
#include "control/config/named_tables.h"
#include "control/config/parse.h"
#include "control/config/schema.h"
#include "control/server/versions/absent_hosts.h"
#include "control/server/versions/boot_switches.h"
#include "control/server/versions/configurator.h"
#include "control/server/versions/file_hosts.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/mass_change.h"
#include "control/server/versions/pair_rules.h"
#include "control/server/versions/topology_change.h"

namespace leasehold::server {
namespace {

config::ParsedConfig parse_text(const CandidateConfig& candidate,
                                const std::shared_ptr<const config::HostTables>& known = nullptr) {
  std::optional<config::ParsedConfig> parsed;
  if (candidate.parsed) parsed.swap(*candidate.parsed);
  if (!parsed) parsed = config::parse_config(candidate.text, candidate.file_name, known);
  return std::move(*parsed);
}

}  // namespace

config::ParsedConfig Configurator::parse_stored(std::string text, uint32_t version,
                                                const CandidateConfig& file) {
  if (version == 0) return {};
  config::ParsedConfig parsed =
      text == config::with_urls_hidden(file.text)
          ? parse_text(file)
          : parse_text({std::move(text), fmt::format("stored version {}", version)});
  if (!parsed.is_whole) throw ChangeRejected(parsed.errors);
  return parsed;
}

config::ParsedConfig Configurator::parse(const CandidateConfig& candidate) const {
  std::unique_lock lock(reading_);
  const std::shared_ptr<const config::HostTables> known = host_tables_;
  lock.unlock();
  config::ParsedConfig parsed = parse_text(candidate, known);
  if (!parsed.ok()) throw ChangeRejected(parsed.errors);
  return parsed;
}

Configurator::Draft Configurator::draft(config::ParsedConfig parsed,
                                        const CandidateConfig& candidate) const {
  // Another file may have come into force while this one was read.
  if (parsed.host_shifts && parsed.host_tables != host_tables_) parsed = parse(candidate);
  config::Config& config = parsed.config;
  webhook_urls_.check(config, *this->config());
  const auto current = published();
  Draft next{.retained = retire(
                 {.retired = active_.retained.retired, .stranded = active_.retained.stranded},
                 *current->snapshot.topology, config.subnets),
             .snapshot = current->snapshot,
             .unknown_holders = unknown_holders_,
             .host_tables = parsed.host_tables,
             .has_same_hosts = parsed.host_shifts.has_value(),
             .warnings = std::move(parsed.warnings)};
  next.snapshot.version = active_.version + 1;
  if (parsed.host_shifts) {
    auto hosts = std::make_shared<HostIndex>(*current->snapshot.hosts);
    hosts->move_lines(std::move(*parsed.host_shifts));
    next.snapshot.hosts = std::move(hosts);
  } else {
    boot_switches::apply(store_, config.hosts);
    next.snapshot.hosts = with_file_hosts(*current->snapshot.hosts, std::exchange(config.hosts, {}),
                                          candidate.file_name, config.origins);
  }
  next.unknown_holders.note_pools(
      active_.file_version != 0 ? current->snapshot.topology.get() : nullptr, config,
      *next.snapshot.hosts, clock_.now());
  next.snapshot.topology = compile(config, next.retained, next.unknown_holders);
  if (!next.has_same_hosts)
    follow_absent_hosts(*current->snapshot.hosts, next.snapshot,
                        {store_, clock_.wall_ms(), next.batch});
  boot_switches::check(next.snapshot);
  check_ports_on_links(next.snapshot, candidate.file_name);
  std::ranges::copy(idle_reservations(next.snapshot), std::back_inserter(next.warnings));
  next.config = std::make_shared<const config::Config>(std::move(config));
  return next;
}

// Only a change of the links can block or strand a lease anew, so only that reads them all.
void Configurator::settle_retained(Draft& next, config::Removal removal) const {
  const auto before = published()->snapshot.topology;
  const auto keep = [&](config::RetainedRanges retained) {
    if (retained != next.retained)
      next.snapshot.topology = compile(*next.config, retained, next.unknown_holders);
    next.retained = std::move(retained);
  };
  config::RetainedRanges candidates = next.retained;
  candidates.blocked = active_.retained.blocked;
  keep(still_needed(candidates, *next.snapshot.topology, store_,
                    !has_same_links(*before, *next.snapshot.topology)));
  if (eviction_for(removal) == Eviction::at_end &&
      !has_same_links(*before, *next.snapshot.topology))
    keep(strand(next.retained, *before, *next.snapshot.topology, store_));
}

std::vector<Range> Configurator::changed_by(const Draft& next) const {
  if (!next.has_same_hosts) return {Range::everything()};
  return changed_ranges(*published()->snapshot.topology, *next.snapshot.topology);
}

std::shared_ptr<const Topology> Configurator::compile(const config::Config& config,
                                                      const config::RetainedRanges& retained,
                                                      const UnknownHolders& unknown_holders) const {
  const auto current = publisher_.current();
  return config::compile_topology(
      {.config = config,
       .network = network_,
       .retained = retained,
       .unknown_until = [&](Range pool) { return unknown_holders.until(pool); },
       .restored_until = unknown_holders.restored_until(),
       .workers = workers_,
       .previous = current ? current->snapshot.topology.get() : nullptr,
       .share = pair_rules::share(config, network_, store_)});
}

void Configurator::check_conflicts(Draft& next) const {
  if (next.has_same_hosts) return;
  const auto before = published()->snapshot.hosts;
  ReservationConflicts conflicts(observation_of, *before, *next.snapshot.topology, clock_,
                                 next.config->observe.forget_after);
  next.snapshot.hosts->for_each([&](const Host& host) {
    for (const Address address : host.addresses) conflicts.check(host, address);
  });
  conflicts.finish(next.warnings);
}

void Configurator::check_conflicts(HostPlan& plan) const {
  const auto before = published()->snapshot.hosts;
  ReservationConflicts conflicts(observation_of, *before, *published()->snapshot.topology, clock_,
                                 config()->observe.forget_after);
  for (const std::string& name : plan.with_new_settings) {
    const Host& host = *plan.next.hosts->by_name(name);
    for (const Address address : host.addresses) conflicts.check(host, address);
  }
  conflicts.finish(plan.warnings);
}

void Configurator::check_shares(Draft& next, const ChangeTerms& terms) const {
  pair_rules::check_file(
      {*config(), *published(), *next.config, next.snapshot, started_with_, network_, terms},
      next.batch, next.warnings);
  std::vector<Share> shares = removed_ranges(*config(), *next.config);
  if (!next.has_same_hosts)
    shares.push_back(removed_file_hosts(*published()->snapshot.hosts, *next.snapshot.hosts));
  require_confirmation(shares, terms, next.warnings);
}

// The first file is one change, however many tables it has.
std::vector<ChangeRecord> Configurator::records_of(const CandidateConfig& candidate,
                                                   std::string_view text) const {
  std::vector<ChangeRecord> records{{"applied", fmt::format("version {}", active_.version + 1),
                                     fmt::format("{} ({})", candidate.file_name, candidate.cause)}};
  const std::optional<std::string> before = config_store::text(store_, active_.file_version);
  if (!before) return records;
  for (config::TableChange& change : config::table_changes(*before, text)) {
    const char* action = change.before ? (change.after ? "updated" : "removed") : "added";
    records.push_back({action, std::move(change.name)});
  }
  return records;
}

ApplyResult Configurator::preview(const CandidateConfig& candidate) const {
  const std::optional<std::string> hidden = webhook_urls_.hide(candidate.text);
  const std::string& text = hidden ? *hidden : candidate.text;
  config::ParsedConfig parsed = parse(candidate);
  const config::Removal removal = candidate.removal.value_or(parsed.config.server.on_removal);
  std::unique_lock lock(changing_);
  if (candidate.terms.precondition) candidate.terms.precondition();
  Draft next = draft(std::move(parsed), candidate);
  check_conflicts(next);
  check_shares(next, {.is_dry_run = true, .is_confirmed = candidate.terms.is_confirmed});
  for (ConfigObserver* observer : observers_)
    observer->review(*next.config, next.snapshot, next.warnings);
  ApplyResult would{active_.version,
                    !is_in_force(text),
                    removal,
                    {},
                    std::move(next.warnings),
                    next.config,
                    config::needs_restart(started_with_, *next.config)};
  if (would.changed) would.records = records_of(candidate, text);
  const auto before = published()->snapshot.topology;
  lock.unlock();
  would.impact = assess(*before, next.snapshot, removal, store_, std::array{Range::everything()});
  return would;
}

Snapshot Configurator::snapshot_of(const CandidateConfig& candidate) const {
  config::ParsedConfig parsed = parse(candidate);
  const std::scoped_lock lock(changing_);
  return draft(std::move(parsed), candidate).snapshot;
}

}  // namespace leasehold::server
