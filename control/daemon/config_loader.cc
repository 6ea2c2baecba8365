#include "control/daemon/config_loader.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <filesystem>

#include "control/config/toml_sections.h"
#include "control/server/versions/config_store.h"
#include "control/sys/log.h"
#include "control/sys/periodic_thread.h"

namespace leasehold::daemon {

namespace {

constexpr std::string_view loaded_key = "node/loaded-file";

std::string fingerprint(const server::CandidateConfig& file) {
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
  for (const config::TomlSection& section : config::split_toml(text)) {
    if (std::ranges::count(own_tables, section.root) == 0) part += section.text;
  }
  return part;
}

}  // namespace

ConfigLoader::ConfigLoader(server::ServerControl& server, sys::Warnings& warnings,
                           std::string file_name)
    : server_(server),
      own_file_(std::move(file_name)),
      not_applied_(warnings, "config"),
      needs_restart_(warnings, "restart") {
  server_.add_observer(*this);
}

ConfigLoader::~ConfigLoader() { server_.remove_observer(*this); }

void ConfigLoader::start(const server::CandidateConfig& file) {
  const uint32_t version = server_.file_version();
  if (version == 0) {
    server_.apply(file);
  } else if (server_.store().document(loaded_key) != fingerprint(file)) {
    reload([&] { return file; });
  } else if (server::config_store::text(server_.store(), version) != file.text) {
    not_applied_.raise(
        fmt::format("version {} is in force; it was applied with `leasectl` after {} was last "
                    "loaded, and SIGHUP applies the file again",
                    version, file.file_name));
  }
}

void ConfigLoader::warn_if_differs(const server::CandidateConfig& file) const {
  const uint32_t version = server_.file_version();
  if (shared_part(server::config_store::text(server_.store(), version).value_or("")) ==
      shared_part(file.text))
    return;
  log::warning(
      "{} differs from the cluster's version {}, which stays in force; SIGHUP applies the file",
      file.file_name, version);
}

void ConfigLoader::reload(const std::function<server::CandidateConfig()>& read) {
  try {
    server_.apply(read());
  } catch (const sys::Stopping&) {
    throw;  // no refusal: the next start applies the file
  } catch (const Error& refusal) {
    not_applied_.raise(
        fmt::format("the configuration file was not applied, so version {} stays in force:\n{}",
                    server_.file_version(), refusal.what()));
  }
}

void ConfigLoader::applied(const server::CandidateConfig& candidate,
                           const server::ApplyResult& result) {
  if (is_same_file(candidate.file_name, own_file_) && !candidate.cause.starts_with("rollback")) {
    server::WriteBatch batch;
    batch.put(std::string(loaded_key), fingerprint(candidate));
    server_.write(std::move(batch));
  }
  not_applied_.clear();
  if (!result.changed) return;

  log::set_level(result.config->server.log_level);
  for (const std::string& warning : result.warnings) log::warning("{}", warning);
  log::info("{} is version {} ({})", to_printable(bytes_of(candidate.file_name)), result.version,
            candidate.cause);
  const std::string keys = fmt::to_string(fmt::join(result.needs_restart, ", "));
  needs_restart_.set(keys.empty() ? ""
                                  : "these settings take effect only at a restart, and must be in "
                                    "the server's own file by then: " +
                                        keys);
}

}  // namespace leasehold::daemon
