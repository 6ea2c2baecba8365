#include "control/server/versions/configurator.h"

#include <fmt/core.h>

#include <utility>

#include "base/ranges.h"
#include "control/config/compile.h"
#include "control/config/hidden_urls.h"
#include "control/config/named_tables.h"
#include "control/config/parse.h"
#include "control/config/schema.h"
#include "control/server/versions/absent_hosts.h"
#include "control/server/versions/boot_switches.h"
#include "control/server/versions/file_hosts.h"
#include "control/server/versions/host_checks.h"
#include "control/server/versions/mass_change.h"
#include "control/server/versions/pair_rules.h"
#include "control/server/versions/topology_change.h"

namespace leasehold::server {
namespace {

Eviction eviction_for(config::Removal removal) {
  switch (removal) {
    case config::Removal::move: return Eviction::at_renewal;
    case config::Removal::revoke: return Eviction::now;
    default: return Eviction::at_end;
  }
}

config::ParsedConfig parse_text(const CandidateConfig& candidate,
                                const std::shared_ptr<const config::HostTables>& known = nullptr) {
  std::optional<config::ParsedConfig> parsed;
  if (candidate.parsed) parsed.swap(*candidate.parsed);
  if (!parsed) parsed = config::parse_config(candidate.text, candidate.file_name, known);
  return std::move(*parsed);
}

config::ParsedConfig parse_stored(std::string text, uint32_t version, const CandidateConfig& file) {
  if (version == 0) return {};
  config::ParsedConfig parsed =
      text == config::with_urls_hidden(file.text)
          ? parse_text(file)
          : parse_text({std::move(text), fmt::format("stored version {}", version)});
  if (!parsed.is_whole) throw ChangeRejected(parsed.errors);
  return parsed;
}

ChangeScope scope_of(std::vector<Range> changed, std::span<const Range> assessed) {
  changed.insert(changed.end(), assessed.begin(), assessed.end());
  changed = merged(std::move(changed));
  return {.everything = covers(changed, Range::everything()), .ranges = changed};
}

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

void Configurator::add_observer(ConfigObserver& observer) {
  const std::scoped_lock lock(changing_);
  observers_.push_back(&observer);
}

void Configurator::remove_observer(ConfigObserver& observer) {
  const std::scoped_lock lock(changing_);
  std::erase(observers_, &observer);
}

void Configurator::load(Network network, Buffer server_duid, const CandidateConfig& file,
                        const LeaseClock::Gap& gap) {
  const std::scoped_lock lock(changing_);
  network_ = std::move(network);
  active_ = config_store::active_config(store_);
  const uint32_t version = active_.file_version;
  webhook_urls_.load(file.text, version);
  std::string text = version != 0 ? config_store::text(store_, version).value() : "";
  file_hash_ = hash_of(text);
  config::ParsedConfig stored = parse_stored(std::move(text), version, file);
  pair_rules::check_start(stored.config, started_with_, network_, store_);
  std::vector<Host> hosts = std::exchange(stored.config.hosts, {});
  config_store::append_hosts(store_, hosts);
  boot_switches::apply(store_, hosts);
  set_config(std::make_shared<const config::Config>(std::move(stored.config)), stored.host_tables);
  Snapshot first{
      .version = active_.version,
      .hosts = std::make_shared<const HostIndex>(HostIndex().changed({}, std::move(hosts))),
      .server_duid = std::move(server_duid),
      .latest_end = withholding_.latest_end()};
  const UnknownHolders before = UnknownHolders::stored(store_);
  UnknownHolders unknown_holders = before;
  unknown_holders.note_start(store_, *config(), *first.hosts, gap, clock_.now());
  if (unknown_holders != before) {  // it goes to the disk ahead of any expiry
    WriteBatch batch;
    unknown_holders.put(batch);
    committer_.submit(std::move(batch));
  }
  set_unknown_holders(std::move(unknown_holders));
  first.topology = compile(*config(), active_.retained, unknown_holders_);
  for (ConfigObserver* observer : observers_) observer->complete(first);
  publisher_.publish(std::move(first), active_.eviction);
  withholding_.pin();
  finish_eviction();
}

ApplyResult Configurator::apply(const CandidateConfig& candidate) {
  if (candidate.terms.is_dry_run) return preview(candidate);
  const std::optional<std::string> hidden = webhook_urls_.hide(candidate.text);
  const std::string& text = hidden ? *hidden : candidate.text;
  if (const std::scoped_lock lock(changing_); is_in_force(text)) {
    if (candidate.terms.precondition) candidate.terms.precondition();
    return report(candidate, {.version = active_.version, .config = config()});
  }
  config::ParsedConfig parsed = parse(candidate);
  const config::Removal removal = candidate.removal.value_or(parsed.config.server.on_removal);

  const std::scoped_lock lock(changing_);
  begin(candidate.terms);
  Draft next = draft(std::move(parsed), candidate);
  check_conflicts(next);
  check_shares(next, candidate.terms);
  for (ConfigObserver* observer : observers_)
    observer->review(*next.config, next.snapshot, next.warnings);
  std::vector<ChangeRecord> records = records_of(candidate, text);
  for (ConfigObserver* observer : observers_) observer->check(*next.config);
  const Snapshot fenced = next.snapshot;
  auto [impact, assessed] = fence_and_assess(fenced, removal, changed_by(next));
  settle_retained(next, removal);
  const ChangeScope scope = scope_of(changed_by(next), assessed);

  const uint32_t version = next.snapshot.version;
  WriteBatch batch = std::move(next.batch);
  boot_switches::drop_orphans(batch, store_, *next.snapshot.hosts);
  config_store::put_version(batch, store_,
                            {version, clock_.wall_ms() / 1000, candidate.file_name, candidate.cause,
                             candidate.terms.author},
                            text);
  webhook_urls_.put(batch, *next.config, version);
  for (ConfigObserver* observer : observers_) observer->prepare(*next.config, batch);
  if (next.unknown_holders != unknown_holders_) next.unknown_holders.put(batch);
  set_unknown_holders(std::move(next.unknown_holders));
  file_hash_ = hash_of(text);
  enact({version, version, std::move(next.retained), eviction_for(removal)},
        std::move(next.snapshot), std::move(batch), scope, candidate.terms.author, records);
  set_config(next.config, next.host_tables);
  return report(candidate, {version,
                            true,
                            removal,
                            std::move(impact),
                            std::move(next.warnings),
                            next.config,
                            {},
                            {},
                            std::move(records)});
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

ApplyResult Configurator::report(const CandidateConfig& candidate, ApplyResult result) const {
  result.needs_restart = config::needs_restart(started_with_, *result.config);
  for (ConfigObserver* observer : observers_) observer->applied(candidate, result);
  return result;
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

ApplyResult Configurator::change_hosts(const HostChange& change) {
  const std::scoped_lock lock(changing_);
  begin(change.terms);
  HostPlan plan = plan_hosts(change, published()->snapshot, store_, clock_.wall_ms());
  check_conflicts(plan);
  for (ConfigObserver* observer : observers_)
    observer->review_hosts(plan.with_new_settings, plan.next, plan.warnings);
  return carry_out(std::move(plan), change.removal.value_or(config()->server.on_removal),
                   change.terms);
}

ApplyResult Configurator::switch_boot(const BootChange& change) {
  const std::scoped_lock lock(changing_);
  begin(change.terms);
  return carry_out(plan_boot(change, published()->snapshot, clock_.wall_ms()),
                   config::Removal::drain, change.terms);
}

// Its cost must not grow with the fleet, so only `refuse` and a dry run look at every lease.
ApplyResult Configurator::carry_out(HostPlan plan, config::Removal removal,
                                    const ChangeTerms& terms) {
  pair_rules::check_hosts(published()->snapshot, terms, plan);
  ApplyResult result{.version = active_.version,
                     .changed = !plan.records.empty(),
                     .removal = removal,
                     .warnings = std::move(plan.warnings),
                     .config = config(),
                     .hosts = plan.counts,
                     .records = std::move(plan.records)};
  if (!result.changed) return result;
  const std::array everything{Range::everything()};
  if (terms.is_dry_run) {
    result.impact = assess(*plan.next.topology, plan.next, removal, store_, everything);
    return result;
  }
  if (removal == config::Removal::refuse) fence_and_assess(plan.next, removal, everything);
  const Seq before = store_.head();
  result.version = plan.next.version;
  enact({result.version, active_.file_version, active_.retained, eviction_for(removal)}, plan.next,
        std::move(plan.batch), plan.scope, terms.author, result.records);
  result.impact = impact_since(before, result.version, removal, store_);
  return result;
}

void Configurator::record(std::string_view author, const ChangeRecord& record) {
  WriteBatch batch;
  add_events(batch, author, {&record, 1}, published()->snapshot.version);
  log_changes(author, {&record, 1});
  if (!committer_.is_disk_full()) committer_.store(std::move(batch));
}

bool Configurator::is_in_force(const std::string& text) const {
  return hash_of(text) == file_hash_ && config_store::text(store_, active_.file_version) == text;
}

std::shared_ptr<const PublishedSnapshot> Configurator::published() const {
  auto current = publisher_.current();
  if (!current) throw ChangeRejected({"the server is still starting; try again in a moment"});
  return current;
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

void Configurator::begin(const ChangeTerms& terms) const {
  if (terms.precondition) terms.precondition();
  if (!terms.is_dry_run) check_disk();
}

void Configurator::check_disk() const {
  if (committer_.is_disk_full())
    throw ChangeRejected({"the store's disk is full; free some space, then try again"});
}

// The fence stays up until the workers adopt a snapshot, so `next` must live until then.
Configurator::Assessment Configurator::fence_and_assess(const Snapshot& next,
                                                        config::Removal removal,
                                                        std::span<const Range> changed) {
  publisher_.fence(&next);
  try {
    std::vector<Range> ranges = publisher_.affected_ranges(next, changed);
    Impact impact = assess(*published()->snapshot.topology, next, removal, store_, ranges);
    if (removal == config::Removal::refuse && impact.displaced != 0)
      throw ChangeRejected(reasons_to_refuse(impact));
    return {std::move(impact), std::move(ranges)};
  } catch (const Error&) {
    publisher_.fence(nullptr);
    throw;
  }
}

// Stored first, then published: after a crash between the two, resume() does the rest.
void Configurator::enact(ActiveConfigRecord next, Snapshot snapshot, WriteBatch batch,
                         const ChangeScope& scope, std::string_view author,
                         std::span<const ChangeRecord> records) {
  active_ = std::move(next);
  config_store::put_active_config(batch, active_);
  std::array<uint8_t, max_change_size> room;
  ChangeWriter event(room.data(), {.config_version = active_.version, .event = Event::applied});
  event.add(Attribute::author, bytes_of(author));
  batch.add(event.finish());
  add_events(batch, author, records, active_.version);
  std::vector<Prefix> taken = withholding_.stage(published()->snapshot, snapshot, scope, batch);
  committer_.store(std::move(batch));
  log_changes(author, records);
  withholding_.withhold(snapshot.version, std::move(taken));
  publisher_.publish(std::move(snapshot), active_.eviction, scope);
  finish_eviction();
}

void Configurator::finish_eviction() {
  if (std::exchange(active_.eviction, Eviction::at_end) != Eviction::at_end) store_active_config();
}

void Configurator::store_active_config() {
  WriteBatch batch;
  config_store::put_active_config(batch, active_);
  committer_.store(std::move(batch));
}

void Configurator::amend(const std::function<ChangeScope(Snapshot&)>& edit) {
  const std::scoped_lock lock(changing_);
  Snapshot next = published()->snapshot;
  const ChangeScope scope = edit(next);
  publisher_.publish(std::move(next), Eviction::at_end, scope);
}

void Configurator::follow(Network network) {
  const std::scoped_lock lock(changing_);
  network_ = std::move(network);
  recompile();
}

void Configurator::collect_garbage() {
  const std::scoped_lock lock(changing_);
  if (committer_.is_disk_full()) return;
  webhook_urls_.tidy(committer_, *config(), active_.file_version);
  if (active_.retained.empty()) return;
  config::RetainedRanges needed =
      still_needed(active_.retained, *published()->snapshot.topology, store_, false);
  if (needed == active_.retained) return;
  active_.retained = std::move(needed);
  store_active_config();
  recompile();
}

void Configurator::between_changes(const std::function<void()>& work) {
  const std::scoped_lock lock(changing_);
  check_disk();
  work();
}

void Configurator::store_and_block(WriteBatch batch, std::span<const Range> ranges,
                                   const std::function<void()>& hand_over) {
  std::vector<Range>& blocked = active_.retained.blocked;
  std::ranges::copy(ranges, std::back_inserter(blocked));
  blocked = merged(std::move(blocked));
  if (!ranges.empty()) config_store::put_active_config(batch, active_);
  committer_.store(std::move(batch));
  hand_over();
  if (!ranges.empty()) recompile();
}

void Configurator::recompile() {
  Snapshot snapshot = published()->snapshot;
  snapshot.topology = compile(*config(), active_.retained, unknown_holders_);
  publisher_.publish(std::move(snapshot), Eviction::at_end);
}

std::shared_ptr<const config::Config> Configurator::config() const {
  const std::scoped_lock lock(reading_);
  return config_;
}

std::vector<UnknownHolders::Period> Configurator::probing() const {
  const auto current = publisher_.current();
  if (!current) return {};
  const std::scoped_lock lock(reading_);
  return unknown_holders_.in_effect(*current->snapshot.topology, clock_.now());
}

void Configurator::set_unknown_holders(UnknownHolders unknown_holders) {
  const std::scoped_lock lock(reading_);
  unknown_holders_ = std::move(unknown_holders);
}

void Configurator::set_config(std::shared_ptr<const config::Config> config,
                              std::shared_ptr<const config::HostTables> tables) {
  for (ConfigObserver* observer : observers_) observer->adopt(*config);
  const std::scoped_lock lock(reading_);
  config_ = std::move(config);
  host_tables_ = std::move(tables);
  file_version_ = active_.file_version;
}

}  // namespace leasehold::server
