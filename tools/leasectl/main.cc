#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "control/config/config.h"
#include "tools/leasectl/commands.h"
#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

CLI::Option* add_option(CLI::App& app, const Parameter& parameter, Invocation& invocation) {
  const std::string key = parameter.name.substr(parameter.name.find_first_not_of('-'));
  if (parameter.kind == Parameter::Kind::flag) {
    return app.add_flag_callback(
        parameter.name, [&invocation, key] { invocation.arguments[key] = "true"; }, parameter.help);
  }
  if (parameter.kind == Parameter::Kind::list || parameter.kind == Parameter::Kind::repeated) {
    const auto keep = [&invocation, key](const std::vector<std::string>& values) {
      invocation.lists[key] = values;
    };
    return app.add_option_function<std::vector<std::string>>(parameter.name, keep, parameter.help)
        ->allow_extra_args(parameter.kind == Parameter::Kind::list);
  }
  const auto keep = [&invocation, key](const std::string& value) {
    invocation.arguments[key] = value;
  };
  return app.add_option_function<std::string>(parameter.name, keep, parameter.help)
      ->required(key == parameter.name && parameter.kind == Parameter::Kind::value);
}

void declare(CLI::App& app, const Parameter& parameter, Invocation& invocation) {
  CLI::Option* option = add_option(app, parameter, invocation)->type_name(parameter.placeholder);
  if (parameter.is_valid == nullptr) return;
  option->check([parameter](const std::string& value) {
    if (parameter.is_valid(value)) return std::string();
    return fmt::format("\"{}\" is not a valid {}", value, parameter.placeholder);
  });
}

// "host add" goes under "host", whose summary lists its subcommands.
CLI::App* add_command(CLI::App& app, const Command& command) {
  const size_t space = command.name.find(' ');
  if (space == std::string::npos)
    return app.add_subcommand(command.name, command.summary)->group("Commands");
  const std::string outer = command.name.substr(0, space);
  const auto found = app.get_subcommands([&](CLI::App* each) { return each->get_name() == outer; });
  CLI::App* parent = found.empty()
                         ? app.add_subcommand(outer)->group("Commands")->require_subcommand(1)
                         : found.front();
  parent->description((found.empty() ? "" : parent->get_description() + ", ") + command.name);
  return parent->add_subcommand(command.name.substr(space + 1), command.summary);
}

void declare_globals(CLI::App& app, Invocation& invocation) {
  app.set_version_flag("--version", "leasectl " LEASEHOLD_VERSION);
  app.add_option("--socket", invocation.socket, "The server's API socket, or its http(s) URL")
      ->type_name("PATH|URL")
      ->envname("LEASEHOLD_SOCKET")
      ->capture_default_str();
  app.add_option("--token-file", invocation.token_file,
                 "Holds the token for a URL, or for the active node")
      ->type_name("FILE")
      ->envname("LEASEHOLD_TOKEN_FILE");
  app.add_option("--ca-file", invocation.ca_file, "Certificates to trust instead of the system's")
      ->type_name("FILE")
      ->envname("LEASEHOLD_CA_FILE");
  app.add_flag("--json", invocation.json, "Print JSON instead of tables");
  app.fallthrough()->require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
}

int run(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  Invocation invocation{.socket = config::ServerConfig().socket};
  CLI::App app("Inspects and controls a Leasehold DHCP server.", "leasectl");
  declare_globals(app, invocation);
  const Command* chosen = nullptr;
  for (const Command& command : commands) {
    CLI::App* subcommand = add_command(app, command)->callback([&] { chosen = &command; });
    for (const Parameter& parameter : command.parameters)
      declare(*subcommand, parameter, invocation);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    complain(fmt::format("leasectl: {}; see leasectl --help", error.what()));
    return exit_usage;
  }
  if (chosen != nullptr) return chosen->run(invocation);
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
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) complain("leasectl: " + line);
    return exit_failed;
  }
}
