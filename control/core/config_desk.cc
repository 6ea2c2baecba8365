#include "control/core/config_desk.h"

#include <xxhash.h>

#include <filesystem>

#include "control/config/difference.h"
#include "control/config/toml_sections.h"
#include "control/log/log.h"

namespace leasehold {
namespace {

constexpr std::string_view loaded_key = "node/loaded-file";

std::string fingerprint(const Proposal& file) {
  return std::to_string(XXH3_64bits(file.text.data(), file.text.size()));
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code unreadable;
  return a == b || std::filesystem::equivalent(a, b, unreadable);
}

std::string shared_part(std::string_view text) {
  constexpr std::array<std::string_view, 5> own_tables{"server", "port", "api", "cluster",
                                                       "dnsmasq"};
  std::string part;
  for (const TomlSection& section : split_toml(text)) {
    if (std::ranges::count(own_tables, section.root) == 0) part += section.text;
  }
  return part;
}

void log_impact(const Applied& applied) {
  if (applied.impact.displaced == 0) return;
  log::warning("version {} takes their place from {} of the leases; they {}", applied.version,
               applied.impact.displaced,
               applied.removal == Removal::revoke ? "are revoked" : "drain");
}

}  // namespace

void ConfigDesk::start(const Proposal& file) {
  {
    const std::scoped_lock lock(mutex_);
    own_file_ = file.file_name;
  }
  const uint32_t version = core_.configurator.file_version();
  if (version == 0) {
    apply(file);
  } else if (core_.store.document(loaded_key) != fingerprint(file)) {
    reload([&] { return file; });
  } else if (archive::text(core_.store, version) != file.text) {
    warnings_.raise(
        "config",
        fmt::format("version {} serves, which came from `leasectl` after {} was last loaded; "
                    "SIGHUP applies the file again",
                    version, file.file_name));
  }
}

void ConfigDesk::pass_over(const Proposal& file) {
  const std::scoped_lock lock(mutex_);
  own_file_ = file.file_name;
  const uint32_t version = core_.configurator.file_version();
  if (shared_part(archive::text(core_.store, version).value_or("")) == shared_part(file.text))
    return;
  log::warning("{} differs from the cluster's version {}, which serves; SIGHUP applies the file",
               file.file_name, version);
}

void ConfigDesk::reload(const std::function<Proposal()>& read) {
  try {
    apply(read());
  } catch (const Stopping&) {
    throw;  // no refusal: the next start applies the file
  } catch (const Error& refusal) {
    warnings_.raise(
        "config",
        fmt::format("the configuration file was not applied, so version {} still serves:\n{}",
                    core_.configurator.file_version(), refusal.what()));
  }
}

Applied ConfigDesk::apply(const Proposal& proposal) {
  const std::scoped_lock lock(mutex_);
  Applied applied = core_.configurator.apply(proposal);
  if (is_same_file(proposal.file_name, own_file_) && !proposal.cause.starts_with("rollback"))
    note_loaded(proposal);
  warnings_.clear("config");
  if (!applied.changed) return applied;

  log::set_level(applied.config->server.log_level);
  for (const std::string& warning : applied.warnings) log::warning("{}", warning);
  log::info("{} is version {} ({})", to_printable(bytes_of(proposal.file_name)), applied.version,
            proposal.cause);
  log_impact(applied);
  std::string waiting;
  for (const std::string& key : needs_restart(*applied.config))
    waiting += (waiting.empty() ? "" : ", ") + key;
  if (waiting.empty()) {
    warnings_.clear("restart");
  } else {
    warnings_.raise(
        "restart",
        "these settings take effect at a restart, if the server's own file has them: " + waiting);
  }
  return applied;
}

Applied ConfigDesk::rollback(uint32_t version, std::optional<Removal> removal) {
  const std::vector<FileVersion> versions = archive::versions(core_.store);
  const auto found = std::ranges::find(versions, version, &FileVersion::version);
  std::optional<std::string> text = archive::text(core_.store, version);
  if (found == versions.end() || !text) {
    throw Refused({fmt::format(
        "no file is stored as version {}; `leasectl versions` lists those that are", version)});
  }
  return apply(
      {std::move(*text), found->file_name, fmt::format("rollback to {}", version), removal});
}

Applied ConfigDesk::change_hosts(const HostChange& change) {
  Applied applied = core_.configurator.change_hosts(change);
  log::debug("version {} stores {} hosts and removes {}", applied.version, change.put.size(),
             change.remove.size());
  log_impact(applied);
  return applied;
}

std::vector<std::string> ConfigDesk::needs_restart(const Config& wanted) const {
  return leasehold::needs_restart(running_, wanted);
}

void ConfigDesk::note_loaded(const Proposal& file) {
  Submission submission;
  submission.put(std::string(loaded_key), fingerprint(file));
  core_.committer.store(std::move(submission));
}

}  // namespace leasehold
