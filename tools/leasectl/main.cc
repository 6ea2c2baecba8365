#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "control/config/config.h"
#include "tools/leasectl/command.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

void declare(CLI::App& app, const Parameter& parameter, api::Fields& arguments) {
  const std::string key = parameter.name.substr(parameter.name.find_first_not_of('-'));
  const auto keep = [&arguments, key](const std::string& value) { arguments[key] = value; };
  CLI::Option* option = app.add_option_function<std::string>(parameter.name, keep, parameter.help);
  option->type_name(parameter.placeholder)->required(key == parameter.name);
  if (parameter.is_valid == nullptr) return;
  option->check([parameter](const std::string& value) {
    if (parameter.is_valid(value)) return std::string();
    return fmt::format("\"{}\" is not a valid {}", value, parameter.placeholder);
  });
}

void declare(CLI::App& app, const std::vector<Command>& commands, Invocation& invocation) {
  app.set_version_flag("--version", "leasectl " LEASEHOLD_VERSION);
  app.add_option("--socket", invocation.socket, "The server's API socket")
      ->type_name("PATH")
      ->envname("LEASEHOLD_SOCKET")
      ->capture_default_str();
  app.add_flag("--json", invocation.json, "Print JSON instead of tables");
  app.fallthrough()->require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary)->group("Commands");
    for (const Parameter& parameter : command.parameters) {
      declare(*subcommand, parameter, invocation.arguments);
    }
  }
}

int run(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  Invocation invocation{.socket = ServerConfig().socket};
  CLI::App app("Inspects and controls a Leasehold DHCP server.", "leasectl");
  declare(app, commands, invocation);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    complain(fmt::format("leasectl: {}; see leasectl --help", error.what()));
    return exit_usage;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run(invocation);
  }
  fmt::print(stderr, "{}", app.help());
  return exit_usage;
}

}  // namespace
}  // namespace leasehold::leasectl

int main(int argc, char** argv) {
  using namespace leasehold::leasectl;
  try {
    const int code = run(argc, argv);
    flush_output();
    return code;
  } catch (const std::exception& error) {
    complain(fmt::format("leasectl: {}", error.what()));
    return exit_failed;
  }
}
