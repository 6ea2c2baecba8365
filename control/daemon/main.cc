#include <filesystem>
#include <utility>

#include "control/config/parse.h"
#include "control/core/early_parse.h"
#include "control/daemon/arguments.h"
#include "control/daemon/daemon.h"
#include "control/daemon/heap.h"
#include "control/daemon/service_manager.h"
#include "control/daemon/signals.h"
#include "control/log/log.h"
#include "control/preflight/preflight.h"

namespace leasehold {
namespace {

bool is_listening(const std::string& socket) {
  try {
    api::connect_unix(socket);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A trial keeps its leases apart, so that it never drains those of a configured server. It takes
// the usual socket if that is free, so that a plain `leasectl` finds it.
std::string trial_text(const Arguments& arguments) {
  const Network network = read_network({&arguments.interface, 1});
  if (network.interfaces.empty()) {
    throw Error(fmt::format("there is no interface {}; `ip link` lists those there are",
                            arguments.interface));
  }
  ServerConfig settings;
  settings.data_dir = !arguments.data_dir.empty()
                          ? std::filesystem::absolute(arguments.data_dir).string()
                          : "/var/lib/leasehold-trial/" + arguments.interface;
  if (!arguments.socket.empty()) {
    settings.socket = std::filesystem::absolute(arguments.socket);
  } else if (is_listening(settings.socket)) {
    settings.socket = "/run/leasehold/trial-" + arguments.interface + ".sock";
  }
  return trial_config(arguments.interface, network.interfaces.front().addresses, arguments.pools,
                      settings);
}

Proposal read_proposal(const Arguments& arguments, std::string cause) {
  if (!arguments.interface.empty())
    return {trial_text(arguments), "the command line", std::move(cause)};
  return {read_config_file(arguments.config_file), arguments.config_file, std::move(cause)};
}

// A file that is wrong elsewhere is no reason to stay down, if there is a stored version to serve.
// The store then opens while the rest of the file is parsed.
Config read_settings(const Proposal& file) {
  std::optional<Config> settings = parse_settings(file.text);
  if (settings && std::filesystem::exists(settings->server.data_dir)) return std::move(*settings);
  const ParsedConfig& parsed = file.early_parse->peek();
  if (!parsed.ok()) throw Refused(parsed.errors);
  return {parsed.config.server, parsed.config.ports};
}

int check_machine(const Arguments& arguments) {
  const Proposal file = read_proposal(arguments, "preflight");
  const ParsedConfig parsed = parse_config(file.text, file.file_name);
  if (!parsed.ok()) throw Refused(parsed.errors);
  return preflight::run(parsed.config.server, parsed.config.ports);
}

void run(const Arguments& arguments) {
  Signals signals;
  ServiceManager manager;
  manager.announce("Opening the store and the ports");
  Proposal file = read_proposal(arguments, "start");
  file.early_parse = std::make_shared<EarlyParse>(file.text, file.file_name);
  Config settings = read_settings(file);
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
      const auto read = [&] { return read_proposal(arguments, "reload"); };
      manager.reloading([&] { daemon.reload(read); });
    }
  } catch (const Stopping&) {
    return;
  }
}

}  // namespace
}  // namespace leasehold

int main(int argc, char** argv) {
  using namespace leasehold;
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
