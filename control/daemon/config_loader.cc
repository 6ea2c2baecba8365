#include "control/daemon/config_loader.h"

#include <fmt/format.h>

#include "base/text.h"
#include "control/config/diagnostics.h"
#include "control/config/hidden_urls.h"
#include "control/config/toml_sections.h"
#include "control/server/versions/config_store.h"
#include "control/server/versions/own_file.h"
#include "control/sys/log.h"
#include "control/sys/periodic_thread.h"

namespace leasehold::daemon {

namespace own_file = server::own_file;

namespace {

// Whatever else is wrong with the text.
bool has_pair(std::string_view text) {
  try {
    const auto sections = config::split_toml(without_byte_order_mark(text));
    return std::ranges::any_of(sections, [](const auto& each) { return each.root == "pair"; });
  } catch (const config::LimitExceeded&) {
    return false;
  }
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
  // A version without [pair] is no fallback: it gives out the other server's addresses.
  if (server_.file_version() == 0 || (!server_.config()->server.pair && has_pair(file.text)))
    return load(file);
  reload([&] { return file; });
}

// What a node's file says when the node first serves is no edit of the cluster's version.
void ConfigLoader::compare(const server::CandidateConfig& file) {
  follow({config::with_urls_hidden(file.text), file.file_name},
         !own_file::was_ever_loaded(server_.store()) ||
             own_file::is_as_loaded(server_.store(), file.text));
  log_drift();
}

void ConfigLoader::load(server::CandidateConfig file) {
  // An earlier release noted the file with its URLs.
  const bool is_as_noted = own_file::is_as_loaded(server_.store(), file.text);
  file.text = config::with_urls_hidden(std::move(file.text));
  file.terms.author = file.cause == "reload" ? "SIGHUP" : "leasehold";
  if (server_.file_version() == 0 ||
      !(is_as_noted || own_file::is_as_loaded(server_.store(), file.text)))
    own_file::load(file, server_);
  not_applied_.clear();
  follow(file, true);
  log_drift();
}

void ConfigLoader::follow(const server::CandidateConfig& file, bool is_loaded) {
  const std::scoped_lock lock(following_);
  const Store& store = server_.store();
  server::WriteBatch batch = own_file::follow(
      store, server::config_store::text(store, server_.file_version()).value_or(""), file,
      is_loaded);
  if (!batch.documents.empty() && !server_.is_disk_full()) server_.write(std::move(batch));
}

void ConfigLoader::log_drift() const {
  const own_file::Drift drift = own_file::drift(server_.store());
  if (drift.count == 0) return;
  log::info(
      "version {} stays in force, and differs from {} in {} of its tables; see `leasectl status`",
      server_.file_version(), drift.file, drift.count);
}

void ConfigLoader::reload(const std::function<server::CandidateConfig()>& read) {
  try {
    load(read());
  } catch (const sys::Stopping&) {
    throw;  // no refusal: the next start applies the file
  } catch (const Error& refusal) {
    not_applied_.raise(
        fmt::format("the configuration file was not applied, so version {} stays in force:\n{}",
                    server_.file_version(), refusal.what()));
  }
}

void ConfigLoader::applied(const server::CandidateConfig& candidate, server::ApplyResult& result) {
  if (candidate.cause != "start" && candidate.cause != "reload") {
    try {
      follow({config::with_urls_hidden(config::read_config_file(own_file_)), own_file_}, false);
    } catch (const Error& failure) {
      log::debug("the new version is not compared with the server's own file: {}", failure.what());
    }
  }
  if (candidate.cause != "edit") not_applied_.clear();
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
