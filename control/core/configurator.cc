#include "control/core/configurator.h"

#include <fmt/core.h>

#include <utility>

#include "control/config/parse.h"
#include "control/core/compile.h"

namespace leasehold {
namespace {

Eviction eviction_for(Removal removal) {
  switch (removal) {
    case Removal::move: return Eviction::at_renewal;
    case Removal::revoke: return Eviction::now;
    default: return Eviction::at_end;
  }
}

std::vector<std::string> reasons_to_refuse(const Impact& impact) {
  constexpr size_t listed = 20;
  std::vector<std::string> reasons{fmt::format(
      "{} would lose their place, and on-removal is \"refuse\"; release them, wait until they end, "
      "or use --on-removal drain",
      impact.displaced == 1 ? "1 lease" : fmt::format("{} leases", impact.displaced))};
  for (size_t i = 0; i < std::min(listed, impact.named.size()); ++i) {
    const Impact::Lease& lease = impact.named[i];
    reasons.push_back(fmt::format(
        "{} is held by {}",
        lease.leased.length == 0 ? to_string(lease.leased.address) : to_string(lease.leased),
        lease.mac ? to_string(lease.mac) : "a client without a MAC"));
  }
  if (impact.displaced > listed)
    reasons.push_back(fmt::format("and {} more", impact.displaced - listed));
  return reasons;
}

std::string as_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : "\n") + line;
  return text;
}

Config parse_stored(const Store& store, uint32_t version) {
  if (version == 0) return {};
  ParsedConfig parsed = parse_config(archive::text(store, version).value(),
                                     fmt::format("stored version {}", version));
  if (!parsed.ok()) throw Refused(parsed.errors);
  return std::move(parsed.config);
}

}  // namespace

Refused::Refused(std::vector<std::string> reasons)
    : Error(as_lines(reasons)), reasons_(std::move(reasons)) {}

void Configurator::resume(Network network, Buffer server_duid) {
  const std::scoped_lock lock(mutex_);
  network_ = std::move(network);
  standing_ = archive::standing(store_);
  config_ = parse_stored(store_, standing_.file_version);
  auto hosts =
      std::make_shared<const HostIndex>(HostIndex().changed({}, std::exchange(config_.hosts, {})));
  publisher_.publish({.version = standing_.version,
                      .topology = compile(config_, standing_.leftovers),
                      .hosts = std::move(hosts),
                      .server_duid = std::move(server_duid)},
                     standing_.eviction);
  finish_sweep();
}

Applied Configurator::apply(const Proposal& proposal) {
  if (std::scoped_lock lock(mutex_);
      archive::text(store_, standing_.file_version) == proposal.text) {
    return {standing_.version};
  }
  ParsedConfig parsed = parse_config(proposal.text, proposal.file_name);
  if (!parsed.ok()) throw Refused(parsed.errors);
  const Removal removal = proposal.removal.value_or(parsed.config.server.on_removal);

  const std::scoped_lock lock(mutex_);
  Draft next = draft(std::move(parsed.config));
  const Snapshot fenced = next.snapshot;
  Impact impact = fence_and_assess(fenced, removal);
  next.leftovers = still_needed(next.leftovers, *fenced.topology, store_, true);
  next.snapshot.topology = compile(next.config, next.leftovers);

  const uint32_t version = next.snapshot.version;
  Submission submission;
  archive::put_version(submission, store_,
                       {version, clock_.wall_ms() / 1000, proposal.file_name, proposal.cause},
                       proposal.text);
  config_ = std::move(next.config);
  enact({version, version, std::move(next.leftovers), eviction_for(removal)},
        std::move(next.snapshot), std::move(submission), {});
  return {version, true, removal, std::move(impact), std::move(parsed.warnings)};
}

Configurator::Draft Configurator::draft(Config config) const {
  const auto current = publisher_.current();
  Draft next{std::move(config), {}, current->snapshot};
  next.leftovers =
      retire({standing_.leftovers.retired}, *current->snapshot.topology, next.config.subnets);
  next.snapshot.version = standing_.version + 1;
  next.snapshot.topology = compile(next.config, next.leftovers);
  next.snapshot.hosts = std::make_shared<const HostIndex>(
      HostIndex().changed({}, std::exchange(next.config.hosts, {})));
  return next;
}

std::shared_ptr<const Topology> Configurator::compile(const Config& config,
                                                      const Leftovers& leftovers) const {
  const auto current = publisher_.current();
  return compile_topology({config.subnets, leftovers, network_, workers_,
                           current ? current->snapshot.topology.get() : nullptr});
}

// The fence stays up until the workers adopt a snapshot, so `next` must live until then.
Impact Configurator::fence_and_assess(const Snapshot& next, Removal removal) {
  if (committer_.is_disk_full())
    throw Refused({"the store's disk is full; free some space, then try again"});
  publisher_.fence(&next);
  Impact impact = assess(next, store_);
  if (removal == Removal::refuse && impact.displaced != 0) {
    publisher_.fence(nullptr);
    throw Refused(reasons_to_refuse(impact));
  }
  return impact;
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
  if (std::exchange(standing_.eviction, Eviction::at_end) == Eviction::at_end) return;
  Submission submission;
  archive::put_standing(submission, standing_);
  committer_.store(std::move(submission));
}

void Configurator::follow(Network network) {
  const std::scoped_lock lock(mutex_);
  network_ = std::move(network);
  recompile();
}

void Configurator::tidy() {
  const std::scoped_lock lock(mutex_);
  if (standing_.leftovers.empty() || committer_.is_disk_full()) return;
  const auto current = publisher_.current();
  Leftovers needed = still_needed(standing_.leftovers, *current->snapshot.topology, store_, false);
  if (needed == standing_.leftovers) return;
  standing_.leftovers = std::move(needed);
  Submission submission;
  archive::put_standing(submission, standing_);
  committer_.store(std::move(submission));
  recompile();
}

void Configurator::recompile() {
  Snapshot snapshot = publisher_.current()->snapshot;
  snapshot.topology = compile(config_, standing_.leftovers);
  publisher_.publish(std::move(snapshot), Eviction::at_end);
}

bool Configurator::has_file_version() const {
  const std::scoped_lock lock(mutex_);
  return standing_.file_version != 0;
}

}  // namespace leasehold
