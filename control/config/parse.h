#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_file.h"
#include "control/config/config.h"
#include "control/config/size_limits.h"
#include "dataplane/snapshot/host_index.h"

// From the text of a configuration to a valid Config, or to everything that is wrong with it.

namespace leasehold::config {

class HostTables;

struct ParsedConfig {
  Config config;
  // Each is "file:line: cause; remedy". They are in line order, and a long list ends with a count.
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  // `config.server` and `config.ports` are valid, whatever is wrong with the other tables.
  bool server_readable = false;
  bool is_whole = false;  // though there may be errors, which only a new file is refused for
  std::shared_ptr<const HostTables> host_tables;  // for the next file; may be null
  // Set if the hosts are the known ones. `config` then has none, and this tells where they are.
  std::optional<std::vector<LineShift>> host_shifts;

  bool ok() const { return errors.empty(); }
};

// The errors and warnings are the same whatever hosts are `known`.
ParsedConfig parse_config(std::string_view text, std::string_view file_name,
                          const std::shared_ptr<const HostTables>& known = nullptr);

// The tables that a process starts with, whatever is wrong with the hosts and subnets. Nothing
// unless they are valid.
std::optional<Config> parse_settings(std::string_view text);

struct ParsedHost {
  Host host;                        // whole only if ok()
  std::vector<std::string> errors;  // "cause; remedy"

  bool ok() const { return errors.empty(); }
};

// One host from a JSON object with the keys of [[host]]. It is not compared with other hosts.
ParsedHost parse_host_json(std::string_view json);

inline constexpr TextFileKind config_file{
    "a configuration file", limits::file_mib << 20,
    "larger than 128 MiB; check the path, or add hosts through the API"};

// As read_text_file(), but a zero byte is an Error too.
std::string read_config_text(const std::string& path);

// That text with all that it includes. Nothing else follows an `include`, so a text that reaches
// the server through the API cannot make it read files.
std::string read_config_file(const std::string& path);

// The configuration that `leasehold --interface NAME --pool A-B...` stands for. Each pool's subnet
// is that of the interface's address which covers it. Throws Error if there is none. `server`
// gives data-dir and socket.
std::string trial_config(std::string_view interface, std::span<const Prefix> interface_addresses,
                         std::span<const std::string> pools, const ServerConfig& server);

}  // namespace leasehold::config
