#include "control/server/versions/configurator.h"

#include <utility>

#include "base/ranges.h"
#include "control/config/schema.h"
#include "control/server/versions/boot_switches.h"
#include "control/server/versions/pair_rules.h"

namespace leasehold::server {
namespace {

ChangeScope scope_of(std::vector<Range> changed, std::span<const Range> assessed) {
  changed.insert(changed.end(), assessed.begin(), assessed.end());
  changed = merged(std::move(changed));
  return {.everything = covers(changed, Range::everything()), .ranges = changed};
}

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

Eviction Configurator::eviction_for(config::Removal removal) {
  switch (removal) {
    case config::Removal::move: return Eviction::at_renewal;
    case config::Removal::revoke: return Eviction::now;
    default: return Eviction::at_end;
  }
}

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

ApplyResult Configurator::report(const CandidateConfig& candidate, ApplyResult result) const {
  result.needs_restart = config::needs_restart(started_with_, *result.config);
  for (ConfigObserver* observer : observers_) observer->applied(candidate, result);
  return result;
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

void Configurator::note_declared_death(Seconds time) {
  const std::scoped_lock lock(changing_);
  if (time == declared_dead_at_) return;
  check_disk();
  declared_dead_at_ = time;
  UnknownHolders unknown_holders = unknown_holders_;
  unknown_holders.note_other_node(*config(), *published()->snapshot.hosts, time);
  if (unknown_holders == unknown_holders_) return;
  WriteBatch batch;
  unknown_holders.put(batch);
  committer_.store(std::move(batch));
  set_unknown_holders(std::move(unknown_holders));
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
