#include "control/config/includes.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <filesystem>
#include <set>

#include "base/bytes.h"
#include "base/text.h"
#include "control/config/origin_marks.h"
#include "control/config/parse.h"
#include "control/config/toml_document.h"
#include "control/config/values.h"

namespace leasehold::config {
namespace {

namespace fs = std::filesystem;

// Were one of these in a file that is missing, a node would start with other settings than its own.
constexpr std::string_view main_files_tables[] = {"server",  "port", "api",
                                                  "cluster", "pair", "dnsmasq"};
// An inner table of one of these belongs to the last one above it.
constexpr std::string_view arrays_of_tables[] = {"subnet", "host", "class", "notify"};
constexpr const char* leftovers[] = {
    ".*",     "*~",       "#*#",   "*.swp",    "*.bak",   "*.old",    "*.orig",    "*.rej",
    "*.save", "*.save.?", "*.tmp", "*.dpkg-*", "*.ucf-*", "*.rpmnew", "*.rpmsave", "*.disabled"};

// It looks no further than the first header.
bool has_include(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (line.starts_with('[')) break;
    const std::string_view key = trimmed(line.substr(0, line.find('=')));
    if (key == "include" || key == "\"include\"" || key == "'include'") return true;
  }
  return false;
}

std::string commented_out(std::string_view text) {
  std::string comments;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!trimmed(line).empty() && !trimmed(line).starts_with('#')) comments += "# ";
    comments += line;
  }
  return comments;
}

bool fits(const char* pattern, const fs::path& file) {
  return fnmatch(pattern, file.filename().c_str(), 0) == 0;
}

// Of a file, a folder, or a folder and a pattern. Throws fs::filesystem_error.
std::vector<fs::path> files_named_by(const fs::path& path) {
  const bool is_pattern =
      path.filename().string().find_first_of("*?[") != std::string::npos && !fs::exists(path);
  if (!is_pattern && fs::is_regular_file(path)) return {path};
  const std::string pattern = is_pattern ? path.filename() : "*";
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(is_pattern ? path.parent_path() : path)) {
    const auto fits_entry = [&](const char* each) { return fits(each, entry.path()); };
    if (fits_entry(pattern.c_str()) && std::ranges::none_of(leftovers, fits_entry) &&
        !fs::is_directory(entry.path()))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

class IncludeExpander {
 public:
  explicit IncludeExpander(const std::string& main_path)
      : main_{fs::absolute(main_path), main_path} {}

  std::string expand(std::string_view text) && {
    std::error_code is_a_pipe;
    seen_.insert(fs::canonical(main_.path, is_a_pipe));
    const std::vector<TomlSection> sections = sections_of(main_, text);
    text_ = commented_out(sections.front().text).append(text.substr(sections.front().text.size()));
    if (!text_.ends_with('\n')) text_ += '\n';
    follow_includes(main_, sections.front());
    return std::move(text_);
  }

 private:
  struct File {
    fs::path path;
    std::string name;  // an included file's is relative to the main file, so that all nodes agree
    unsigned depth = 0;
  };

  [[noreturn]] static void fail(const File& file, unsigned line, std::string_view cause,
                                std::string_view remedy) {
    throw Error(fmt::format("{}:{}: {}; {}", file.name, line, cause, remedy));
  }

  static std::vector<TomlSection> sections_of(const File& file, std::string_view text) {
    try {
      std::vector<TomlSection> sections = split_toml(text);
      // The next file could close it.
      for (const TomlSection& section : sections) {
        if (section.unclosed_at != 0)
          fail(file, section.unclosed_at, "a string in three quotes has no end", "close it");
      }
      return sections;
    } catch (const LimitExceeded& excess) {
      throw Error(fmt::format("{}:{}: {}", file.name, excess.line(), excess.what()));
    }
  }

  static std::vector<Node> includes_in(const File& file, const TomlSection& top) {
    Diagnostics diagnostics;
    const Node keys = parse_toml(std::span(&top, 1), diagnostics).root;
    if (diagnostics.error_count() != 0) throw Error(diagnostics.errors(file.name).front());
    for (const Node& key : keys.children) {
      if (key.key == "include") continue;
      fail(file, key.line, fmt::format("{} is above the file's first table", in_quotes(key.key)),
           "only include may stand there, so put it under a header such as [[subnet]]");
    }
    if (keys.children.empty()) return {};
    const std::span<const Node> items = items_of(keys.children.front());
    for (const Node& item : items) {
      if (item.kind == Node::Kind::text && !item.text.empty() &&
          item.text.find('\0') == item.text.npos)
        continue;
      fail(file, item.line, "include does not name a path",
           R"(write it like include = ["conf.d", "racks/*.toml"])");
    }
    return {items.begin(), items.end()};
  }

  void follow_includes(const File& file, const TomlSection& top) {
    for (const Node& item : includes_in(file, top)) {
      if (file.depth == limits::include_depth) {
        fail(file, item.line, fmt::format("includes nest more than {} deep", limits::include_depth),
             "name the files in the main file");
      }
      for (const File& included : files_of(file, item)) append(included);
    }
  }

  std::vector<File> files_of(const File& from, const Node& item) {
    std::vector<File> files;
    try {
      for (const fs::path& path : files_named_by(from.path.parent_path() / item.text)) {
        const File& file = files.emplace_back(File{path, name_of(path), from.depth + 1});
        if (!seen_.insert(fs::canonical(path)).second) {
          fail(from, item.line, file.name + " would be read a second time",
               "include each file once, and none in itself");
        }
        if (!fs::is_regular_file(path))
          fail(from, item.line, file.name + " is not a regular file", "move it away");
      }
    } catch (const fs::filesystem_error& error) {
      fail(from, item.line,
           fmt::format("cannot include {}: {}", to_printable(bytes_of(error.path1().string())),
                       error.code().message()),
           error.code() == std::errc::permission_denied ? "let this user read it"
                                                        : "create it, or correct the path");
    }
    return files;
  }

  std::string name_of(const fs::path& path) const {
    const fs::path whole = path.lexically_normal();
    const fs::path inner = whole.lexically_relative(main_.path.parent_path().lexically_normal());
    const bool is_inside = !inner.empty() && *inner.begin() != "..";
    return to_printable(bytes_of((is_inside ? inner : whole).string()));
  }

  void append(const File& file) {
    const std::string text = read_config_text(file.path);
    const std::vector<TomlSection> sections = sections_of(file, text);
    std::set<std::string_view> opened;
    for (const TomlSection& section : std::span(sections).subspan(1)) {
      if (!section.is_inner) opened.insert(section.root);
      check_place(file, section, opened.contains(section.root));
      append_marked(text_, section, file.name);
      if (text_.size() <= config_file.max_bytes) continue;
      fail(file, section.line,
           fmt::format("the files come to more than {} MiB together", limits::file_mib),
           "add hosts through the API");
    }
    follow_includes(file, sections.front());
  }

  static void check_place(const File& file, const TomlSection& section, bool is_opened) {
    if (std::ranges::count(main_files_tables, section.root) != 0) {
      fail(file, section.line,
           fmt::format("an included file cannot hold the table {}", in_quotes(section.root)),
           "move it to the main file");
    }
    if (!is_opened && std::ranges::count(arrays_of_tables, section.root) != 0) {
      fail(file, section.line,
           fmt::format("this table has no [[{}]] above it in its file", section.root),
           "move it below the one that it belongs to");
    }
  }

  const File main_;
  std::set<fs::path> seen_;
  std::string text_;
};

}  // namespace

std::string with_includes(std::string text, const std::string& path) {
  if (!has_include(text)) return text;
  try {
    return IncludeExpander(path).expand(text);
  } catch (const Error& error) {
    throw IncludeError(error, std::move(text));
  }
}

std::string read_settings_text(const std::string& path) {
  try {
    return read_config_file(path);
  } catch (const IncludeError& error) {
    return error.main_text();
  }
}

}  // namespace leasehold::config
