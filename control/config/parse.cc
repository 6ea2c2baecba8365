#include "control/config/parse.h"

#include <algorithm>

#include "base/text.h"
#include "control/config/checks.h"
#include "control/config/host_tables.h"
#include "control/config/includes.h"
#include "control/config/origin_marks.h"
#include "control/config/schema.h"
#include "control/config/toml_document.h"
#include "control/config/toml_sections.h"

namespace leasehold::config {
namespace {

class FileReader {
 public:
  FileReader(std::span<const TomlSection> sections, const LineOrigins& origins)
      : diagnostics_(origins),
        document_(parse_toml(sections, diagnostics_)),
        file_(document_.root, "the file", diagnostics_) {
    config_.origins = origins;
  }

  ParsedConfig read(std::string_view file_name) {
    read_keys(file_, file_keys, config_);
    file_.forbid("include", "is not followed in a text that is sent to the server",
                 "use `leasectl apply FILE`, which sends the included files too");
    file_.finish();
    require_table("port", "add one with the interface to serve on");
    require_table("subnet", "add one with the cidr to serve");
    check_config(config_, !file_.is_bad("subnet") && !may_have_lost("subnet"), diagnostics_);
    if (!may_have_lost("boot") && !may_have_lost("class")) check_names(config_, diagnostics_);
    const bool server_readable = has_whole_server();
    return {std::move(config_), diagnostics_.errors(file_name), diagnostics_.warnings(file_name),
            server_readable, diagnostics_.are_errors_tolerable()};
  }

  // Of what their own tables say, whatever the rest of the file does.
  bool has_warned_of_hosts() const { return file_.has_warned_of("host"); }

 private:
  void require_table(std::string_view key, const std::string& remedy) {
    const Node* tables = file_.find(key);
    if ((tables != nullptr && !items_of(*tables).empty()) || may_have_lost(key)) return;
    diagnostics_.error(1, "the file has no [[" + std::string(key) + "]]", remedy);
  }

  // Whether a table that could not be read, for its syntax or its name, may be one of these.
  bool may_have_lost(std::string_view key) const {
    const auto is_misspelt = [&](const Node* unknown) { return resembles(unknown->key, key); };
    return std::ranges::count(document_.broken, key) > 0 ||
           std::ranges::any_of(file_.unknown_keys(), is_misspelt);
  }

  // Defaults must not stand in for a [server] whose header is damaged: they name another data-dir.
  bool has_whole_server() const {
    if (config_.ports.empty()) return false;
    for (const std::string_view key : {"port", "server", "api", "cluster", "dnsmasq"}) {
      if (file_.is_bad(key) || may_have_lost(key)) return false;
    }
    const auto is_other_table = [&](const std::string& name) { return file_.knows(name); };
    return document_.root.find("server") != nullptr ||
           (file_.unknown_keys().empty() && std::ranges::all_of(document_.broken, is_other_table));
  }

  Diagnostics diagnostics_;
  TomlDocument document_;
  ConfigTable file_;
  Config config_;
};

ParsedConfig read_whole(std::span<const TomlSection> sections, const LineOrigins& origins,
                        std::string_view file_name) {
  FileReader reader(sections, origins);
  ParsedConfig parsed = reader.read(file_name);
  if (parsed.ok() && !reader.has_warned_of_hosts())
    parsed.host_tables = HostTables::of(sections, parsed.config.hosts);
  return parsed;
}

// Reads only those of the hosts that deserve a warning. Errors are left to read_whole().
std::optional<ParsedConfig> read_around(const HostTables& known,
                                        std::span<const TomlSection> sections,
                                        const LineOrigins& origins, std::string_view file_name) {
  ParsedConfig parsed = FileReader(HostTables::reduced(sections, {}), origins).read(file_name);
  if (!parsed.ok() || !parsed.config.hosts.empty()) return std::nullopt;
  if (const std::vector<uint32_t> in_doubt = known.in_doubt(parsed.config); !in_doubt.empty())
    parsed = FileReader(HostTables::reduced(sections, in_doubt), origins).read(file_name);
  if (!parsed.ok()) return std::nullopt;
  parsed.config.hosts.clear();
  parsed.host_shifts = known.shifts_in(sections);
  return parsed;
}

}  // namespace

std::string read_config_text(const std::string& path) {
  std::string text = read_text_file(path, config_file);
  refuse_zero_bytes(text, path);
  return text;
}

std::string read_config_file(const std::string& path) {
  return with_includes(read_config_text(path), path);
}

ParsedConfig parse_config(std::string_view text, std::string_view file_name,
                          const std::shared_ptr<const HostTables>& known) {
  LineOrigins origins;
  try {
    const std::vector<TomlSection> sections = split_toml(without_byte_order_mark(text));
    origins = origins_in(sections);
    std::optional<ParsedConfig> parsed;
    if (known && known->are_in(sections))
      parsed = read_around(*known, sections, origins, file_name);
    if (!parsed) return read_whole(sections, origins, file_name);
    parsed->host_tables = known;
    return std::move(*parsed);
  } catch (const LimitExceeded& excess) {
    return {.errors = {origins.place(file_name, excess.line()) + ": " + excess.what()}};
  }
}

std::optional<Config> parse_settings(std::string_view text) {
  std::string rest;
  try {
    for (const TomlSection& section : split_toml(without_byte_order_mark(text))) {
      if (section.root != "host" && section.root != "subnet") rest += section.text;
    }
  } catch (const LimitExceeded&) {
    return std::nullopt;
  }
  ParsedConfig parsed = parse_config(rest, "");
  if (!parsed.server_readable) return std::nullopt;
  return Config{std::move(parsed.config.server), std::move(parsed.config.ports)};
}

}  // namespace leasehold::config
