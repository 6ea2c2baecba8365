#include "control/core/configurator.h"

#include <fmt/core.h>

#include <utility>

#include "control/config/parse.h"
#include "control/core/boot_switches.h"
#include "control/core/compile.h"
#include "control/core/early_parse.h"
#include "control/core/host_checks.h"
#include "control/core/topology_change.h"
#include "lease-db/ranges.h"

namespace leasehold {
namespace {

Eviction eviction_for(Removal removal) {
  switch (removal) {
    case Removal::move: return Eviction::at_renewal;
    case Removal::revoke: return Eviction::now;
    default: return Eviction::at_end;
  }
}

ParsedConfig parse_text(const Proposal& proposal,
                        const std::shared_ptr<const HostTables>& known = nullptr) {
  std::optional<ParsedConfig> parsed;
  if (proposal.early_parse) parsed = proposal.early_parse->take();
  if (!parsed) parsed = parse_config(proposal.text, proposal.file_name, known);
  return std::move(*parsed);
}

ParsedConfig parse_stored(std::string text, uint32_t version, const Proposal& file) {
  if (version == 0) return {};
  ParsedConfig parsed =
      text == file.text ? parse_text(file)
                        : parse_text({std::move(text), fmt::format("stored version {}", version)});
  if (!parsed.is_whole) throw Refused(parsed.errors);
  return parsed;
}

Scope scope_of(std::vector<Range> changed, std::span<const Range> assessed) {
  changed.insert(changed.end(), assessed.begin(), assessed.end());
  changed = merged(std::move(changed));
  return {.everything = covers(changed, Range::everything()), .ranges = changed};
}

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

void Configurator::resume(Network network, Buffer server_duid, const Proposal& file,
                          const LeaseClock::Gap& gap) {
  const std::scoped_lock lock(changing_);
  network_ = std::move(network);
  standing_ = archive::standing(store_);
  const uint32_t version = standing_.file_version;
  std::string text = version != 0 ? archive::text(store_, version).value() : "";
  file_hash_ = hash_of(text);
  ParsedConfig stored = parse_stored(std::move(text), version, file);
  std::vector<Host> hosts = std::exchange(stored.config.hosts, {});
  archive::append_hosts(store_, hosts);
  boot_switches::apply(store_, hosts);
  set_config(std::make_shared<const Config>(std::move(stored.config)), stored.host_tables);
  Snapshot first{
      .version = standing_.version,
      .hosts = std::make_shared<const HostIndex>(HostIndex().changed({}, std::move(hosts))),
      .server_duid = std::move(server_duid)};
  const UnknownHolders before = UnknownHolders::stored(store_);
  UnknownHolders unknown_holders = before;
  unknown_holders.note_start(store_, *config(), *first.hosts, gap, clock_.now());
  if (unknown_holders != before) {  // it goes to the disk ahead of any expiry
    Submission submission;
    unknown_holders.put(submission);
    committer_.submit(std::move(submission));
  }
  set_unknown_holders(std::move(unknown_holders));
  first.topology = compile(*config(), standing_.leftovers, unknown_holders_);
  if (complete) complete(first);
  publisher_.publish(std::move(first), standing_.eviction);
  finish_sweep();
}

Applied Configurator::apply(const Proposal& proposal) {
  if (const std::scoped_lock lock(changing_); is_in_force(proposal.text)) {
    return {.version = standing_.version, .config = config()};
  }
  ParsedConfig parsed = parse(proposal);
  const Removal removal = proposal.removal.value_or(parsed.config.server.on_removal);

  const std::scoped_lock lock(changing_);
  check_disk();
  Draft next = draft(std::move(parsed), proposal);
  check_occupants(next);
  if (claim) claim(*next.config);
  const Snapshot fenced = next.snapshot;
  auto [impact, assessed] = fence_and_assess(fenced, removal, changed_by(next));
  settle_leftovers(next, removal);
  const Scope scope = scope_of(changed_by(next), assessed);

  const uint32_t version = next.snapshot.version;
  Submission submission;
  boot_switches::drop_orphans(submission, store_, *next.snapshot.hosts);
  archive::put_version(submission, store_,
                       {version, clock_.wall_ms() / 1000, proposal.file_name, proposal.cause},
                       proposal.text);
  if (follower_ != nullptr) follower_->prepare(*next.config, submission);
  if (next.unknown_holders != unknown_holders_) next.unknown_holders.put(submission);
  set_unknown_holders(std::move(next.unknown_holders));
  file_hash_ = hash_of(proposal.text);
  enact({version, version, std::move(next.leftovers), eviction_for(removal)},
        std::move(next.snapshot), std::move(submission), scope);
  set_config(next.config, next.host_tables);
  return {version, true, removal, std::move(impact), std::move(next.warnings), next.config};
}

Applied Configurator::preview(const Proposal& proposal) const {
  ParsedConfig parsed = parse(proposal);
  const Removal removal = proposal.removal.value_or(parsed.config.server.on_removal);
  std::unique_lock lock(changing_);
  Draft next = draft(std::move(parsed), proposal);
  check_occupants(next);
  Applied would{
      standing_.version, !is_in_force(proposal.text), removal, {}, std::move(next.warnings),
      next.config};
  const auto before = edition()->snapshot.topology;
  lock.unlock();
  would.impact = assess(*before, next.snapshot, removal, store_, std::array{Range::everything()});
  return would;
}

Snapshot Configurator::snapshot_of(const Proposal& proposal) const {
  ParsedConfig parsed = parse(proposal);
  const std::scoped_lock lock(changing_);
  return draft(std::move(parsed), proposal).snapshot;
}

// Its cost must not grow with the fleet, so only `refuse` looks at every lease beforehand.
Applied Configurator::change_hosts(const HostChange& change) {
  const std::scoped_lock lock(changing_);
  check_disk();
  const Removal removal = change.removal.value_or(config()->server.on_removal);
  Snapshot next = edition()->snapshot;
  HostPlan plan = plan_hosts(change, next);
  check_occupants(plan);
  next.hosts = plan.hosts;
  next.version = standing_.version + 1;
  if (removal == Removal::refuse) fence_and_assess(next, removal, std::array{Range::everything()});
  const Seq before = store_.head();

  Submission submission;
  for (const auto* names : {&change.remove, &std::as_const(plan.names)}) {
    for (const std::string& name : *names) boot_switches::put(submission, name, std::nullopt);
  }
  for (const std::string& name : change.remove) archive::erase_host(submission, name);
  for (size_t i = 0; i < plan.names.size(); ++i)
    archive::put_host(submission, plan.names[i], change.put[i]);
  enact({next.version, standing_.file_version, standing_.leftovers, eviction_for(removal)}, next,
        std::move(submission), plan.scope);
  Impact impact = impact_since(before, next.version, removal, store_);
  return {next.version, true, removal, std::move(impact), std::move(plan.warnings), config()};
}

Applied Configurator::switch_boot(const std::string& host_name,
                                  const std::optional<std::string>& profile) {
  const std::scoped_lock lock(changing_);
  check_disk();
  Snapshot next = edition()->snapshot;
  next.hosts = with_boot_profile(next, host_name, profile);
  next.version = standing_.version + 1;
  Submission submission;
  boot_switches::put(submission, host_name, profile);
  enact({next.version, standing_.file_version, standing_.leftovers}, next, std::move(submission),
        {.everything = false});
  return {.version = next.version, .changed = true, .config = config()};
}

bool Configurator::is_in_force(const std::string& text) const {
  return hash_of(text) == file_hash_ && archive::text(store_, standing_.file_version) == text;
}

std::shared_ptr<const Edition> Configurator::edition() const {
  auto current = publisher_.current();
  if (!current) throw Refused({"the server is still starting; try again in a moment"});
  return current;
}

ParsedConfig Configurator::parse(const Proposal& proposal) const {
  std::unique_lock lock(reading_);
  const std::shared_ptr<const HostTables> known = host_tables_;
  lock.unlock();
  ParsedConfig parsed = parse_text(proposal, known);
  if (!parsed.ok()) throw Refused(parsed.errors);
  return parsed;
}

Configurator::Draft Configurator::draft(ParsedConfig parsed, const Proposal& proposal) const {
  // Another file may have come into force while this one was read.
  if (parsed.host_shifts && parsed.host_tables != host_tables_) parsed = parse(proposal);
  Config& config = parsed.config;
  const auto current = edition();
  Draft next{.leftovers = retire(
                 {.retired = standing_.leftovers.retired, .stranded = standing_.leftovers.stranded},
                 *current->snapshot.topology, config.subnets),
             .snapshot = current->snapshot,
             .unknown_holders = unknown_holders_,
             .host_tables = parsed.host_tables,
             .has_same_hosts = parsed.host_shifts.has_value(),
             .warnings = std::move(parsed.warnings)};
  next.snapshot.version = standing_.version + 1;
  if (parsed.host_shifts) {
    auto hosts = std::make_shared<HostIndex>(*current->snapshot.hosts);
    hosts->move_lines(std::move(*parsed.host_shifts));
    next.snapshot.hosts = std::move(hosts);
  } else {
    boot_switches::apply(store_, config.hosts);
    next.snapshot.hosts = with_file_hosts(*current->snapshot.hosts, std::exchange(config.hosts, {}),
                                          proposal.file_name);
  }
  next.unknown_holders.note_pools(
      standing_.file_version != 0 ? current->snapshot.topology.get() : nullptr, config,
      *next.snapshot.hosts, clock_.now());
  next.snapshot.topology = compile(config, next.leftovers, next.unknown_holders);
  boot_switches::check(next.snapshot);
  check_ports_on_links(next.snapshot, proposal.file_name);
  std::ranges::copy(idle_reservations(next.snapshot), std::back_inserter(next.warnings));
  next.config = std::make_shared<const Config>(std::move(config));
  return next;
}

// Only a change of the links can block or strand a lease anew, so only that reads them all.
void Configurator::settle_leftovers(Draft& next, Removal removal) const {
  const auto before = edition()->snapshot.topology;
  const auto keep = [&](Leftovers leftovers) {
    if (leftovers != next.leftovers)
      next.snapshot.topology = compile(*next.config, leftovers, next.unknown_holders);
    next.leftovers = std::move(leftovers);
  };
  Leftovers candidates = next.leftovers;
  candidates.blocked = standing_.leftovers.blocked;
  keep(still_needed(candidates, *next.snapshot.topology, store_,
                    !has_same_links(*before, *next.snapshot.topology)));
  if (eviction_for(removal) == Eviction::at_end &&
      !has_same_links(*before, *next.snapshot.topology))
    keep(strand(next.leftovers, *before, *next.snapshot.topology, store_));
}

std::vector<Range> Configurator::changed_by(const Draft& next) const {
  if (!next.has_same_hosts) return {Range::everything()};
  return changed_ranges(*edition()->snapshot.topology, *next.snapshot.topology);
}

std::shared_ptr<const Topology> Configurator::compile(const Config& config,
                                                      const Leftovers& leftovers,
                                                      const UnknownHolders& unknown_holders) const {
  const auto current = publisher_.current();
  return compile_topology({config, leftovers, unknown_holders, network_, workers_,
                           current ? current->snapshot.topology.get() : nullptr});
}

void Configurator::check_occupants(Draft& next) const {
  if (next.has_same_hosts) return;
  const auto before = edition()->snapshot.hosts;
  Occupants occupants(observation_of, *before, *next.snapshot.topology, clock_,
                      next.config->observe.forget_after);
  next.snapshot.hosts->for_each([&](const Host& host) {
    for (const Address address : host.addresses) occupants.check(host, address);
  });
  occupants.finish(next.warnings);
}

void Configurator::check_occupants(HostPlan& plan) const {
  const auto before = edition()->snapshot.hosts;
  Occupants occupants(observation_of, *before, *edition()->snapshot.topology, clock_,
                      config()->observe.forget_after);
  for (const std::string& name : plan.names) {
    const Host& host = *plan.hosts->by_name(name);
    for (const Address address : host.addresses) occupants.check(host, address);
  }
  occupants.finish(plan.warnings);
}

void Configurator::check_disk() const {
  if (committer_.is_disk_full())
    throw Refused({"the store's disk is full; free some space, then try again"});
}

// The fence stays up until the workers adopt a snapshot, so `next` must live until then.
Configurator::Assessment Configurator::fence_and_assess(const Snapshot& next, Removal removal,
                                                        std::span<const Range> changed) {
  publisher_.fence(&next);
  try {
    std::vector<Range> ranges = publisher_.survey(next, changed);
    Impact impact = assess(*edition()->snapshot.topology, next, removal, store_, ranges);
    if (removal == Removal::refuse && impact.displaced != 0)
      throw Refused(reasons_to_refuse(impact));
    return {std::move(impact), std::move(ranges)};
  } catch (const Error&) {
    publisher_.fence(nullptr);
    throw;
  }
}

// Stored first, then published: after a crash between the two, resume() does the rest.
void Configurator::enact(Standing next, Snapshot snapshot, Submission submission,
                         const Scope& scope) {
  standing_ = std::move(next);
  archive::put_standing(submission, standing_);
  std::array<uint8_t, max_change_size> event;
  submission.add(
      ChangeWriter(event.data(), {.config_version = standing_.version, .event = Event::applied})
          .finish());
  committer_.store(std::move(submission));
  publisher_.publish(std::move(snapshot), standing_.eviction, scope);
  finish_sweep();
}

void Configurator::finish_sweep() {
  if (std::exchange(standing_.eviction, Eviction::at_end) != Eviction::at_end) store_standing();
}

void Configurator::store_standing() {
  Submission submission;
  archive::put_standing(submission, standing_);
  committer_.store(std::move(submission));
}

void Configurator::amend(const std::function<Scope(Snapshot&)>& edit) {
  const std::scoped_lock lock(changing_);
  Snapshot next = edition()->snapshot;
  const Scope scope = edit(next);
  publisher_.publish(std::move(next), Eviction::at_end, scope);
}

void Configurator::follow(Network network) {
  const std::scoped_lock lock(changing_);
  network_ = std::move(network);
  recompile();
}

void Configurator::tidy() {
  const std::scoped_lock lock(changing_);
  if (standing_.leftovers.empty() || committer_.is_disk_full()) return;
  Leftovers needed =
      still_needed(standing_.leftovers, *edition()->snapshot.topology, store_, false);
  if (needed == standing_.leftovers) return;
  standing_.leftovers = std::move(needed);
  store_standing();
  recompile();
}

void Configurator::between_changes(const std::function<void()>& work) {
  const std::scoped_lock lock(changing_);
  check_disk();
  work();
}

void Configurator::store_and_block(Submission submission, std::span<const Range> ranges,
                                   const std::function<void()>& hand_over) {
  std::vector<Range>& blocked = standing_.leftovers.blocked;
  std::ranges::copy(ranges, std::back_inserter(blocked));
  blocked = merged(std::move(blocked));
  if (!ranges.empty()) archive::put_standing(submission, standing_);
  committer_.store(std::move(submission));
  hand_over();
  if (!ranges.empty()) recompile();
}

void Configurator::recompile() {
  Snapshot snapshot = edition()->snapshot;
  snapshot.topology = compile(*config(), standing_.leftovers, unknown_holders_);
  publisher_.publish(std::move(snapshot), Eviction::at_end);
}

std::shared_ptr<const Config> Configurator::config() const {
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

void Configurator::set_config(std::shared_ptr<const Config> config,
                              std::shared_ptr<const HostTables> tables) {
  if (follower_ != nullptr) follower_->adopt(*config);
  const std::scoped_lock lock(reading_);
  config_ = std::move(config);
  host_tables_ = std::move(tables);
  file_version_ = standing_.file_version;
}

}  // namespace leasehold
