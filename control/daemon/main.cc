#include <filesystem>
#include <utility>

#include "control/config/includes.h"
#include "control/config/parse.h"
#include "control/daemon/arguments.h"
#include "control/daemon/daemon.h"
#include "control/daemon/heap.h"
#include "control/daemon/preflight/preflight.h"
#include "control/daemon/service_manager.h"
#include "control/daemon/signals.h"
#include "control/sys/log.h"

namespace leasehold::daemon {
namespace {

bool is_listening(const std::string& socket) {
  try {
    http::connect_unix(socket);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A trial keeps its leases apart, so that it never drains those of a configured server. It takes
// the usual socket if that is free, so that a plain `leasectl` finds it.
std::string trial_text(const Arguments& arguments) {
  const Network network = sys::read_network({&arguments.interface, 1});
  if (network.interfaces.empty()) {
    throw Error(fmt::format("there is no interface {}; `ip link` lists those there are",
                            arguments.interface));
  }
  config::ServerConfig settings;
  settings.data_dir = !arguments.data_dir.empty()
                          ? std::filesystem::absolute(arguments.data_dir).string()
                          : "/var/lib/leasehold-trial/" + arguments.interface;
  if (!arguments.socket.empty()) {
    settings.socket = std::filesystem::absolute(arguments.socket);
  } else if (is_listening(settings.socket)) {
    settings.socket = "/run/leasehold/trial-" + arguments.interface + ".sock";
  }
  return config::trial_config(arguments.interface, network.interfaces.front().addresses,
                              arguments.pools, settings);
}

server::CandidateConfig read_candidate(const Arguments& arguments, std::string cause) {
  if (!arguments.interface.empty())
    return {trial_text(arguments), "the command line", std::move(cause)};
  return {config::read_config_file(arguments.config_file), arguments.config_file, std::move(cause)};
}

// A fault in what the file includes counts as one of the file's errors.
server::CandidateConfig read_at_start(const Arguments& arguments) {
  using Parsed = std::optional<config::ParsedConfig>;
  try {
    server::CandidateConfig file = read_candidate(arguments, "start");
    file.parsed = std::make_shared<Parsed>(config::parse_config(file.text, file.file_name));
    return file;
  } catch (const config::IncludeError& error) {
    return {.text = error.main_text(),
            .file_name = arguments.config_file,
            .cause = "start",
            .parsed = std::make_shared<Parsed>(config::ParsedConfig{.errors = {error.what()}})};
  }
}

// A file that is wrong elsewhere is no reason to stay down, if there is a stored version to serve.
config::Config settings_of(const server::CandidateConfig& file) {
  const config::ParsedConfig& parsed = file.parsed->value();
  if (parsed.ok()) return {parsed.config.server, parsed.config.ports};
  std::optional<config::Config> settings = config::parse_settings(file.text);
  if (settings && std::filesystem::exists(settings->server.data_dir)) return std::move(*settings);
  throw server::ChangeRejected(parsed.errors);
}

int check_machine(const Arguments& arguments) {
  const server::CandidateConfig file = read_candidate(arguments, "preflight");
  const config::ParsedConfig parsed = config::parse_config(file.text, file.file_name);
  if (!parsed.ok()) throw server::ChangeRejected(parsed.errors);
  return preflight::run(parsed.config.server, parsed.config.ports);
}

void run(const Arguments& arguments) {
  Signals signals;
  ServiceManager manager;
  manager.announce("Opening the store and the ports");
  server::CandidateConfig file = read_at_start(arguments);
  config::Config settings = settings_of(file);
  log::set_level(settings.server.log_level);
  Daemon daemon(std::move(settings), file);
  const Signals::Listening listening(signals, [&] {
    manager.stopping();
    daemon.interrupt();
  });
  try {
    manager.announce("Loading the leases");
    daemon.serve(std::exchange(file, {}));
    const auto reporting = manager.keep_informed([&] { return daemon.health(); });
    return_free_memory();
    while (signals.await_reload()) {
      if (!arguments.interface.empty()) continue;
      const auto read = [&] { return read_candidate(arguments, "reload"); };
      manager.reloading([&] { daemon.reload(read); });
    }
  } catch (const sys::Stopping&) {
    return;
  }
}

}  // namespace
}  // namespace leasehold::daemon

int main(int argc, char** argv) {
  using namespace leasehold;
  using namespace leasehold::daemon;
  try {
    const auto parsed = parse_arguments(argc, argv);
    if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
    const auto& arguments = std::get<Arguments>(parsed);
    if (arguments.preflight) return check_machine(arguments);
    run(arguments);
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    log::error("{}", failure.what());
    return EXIT_FAILURE;
  }
}
