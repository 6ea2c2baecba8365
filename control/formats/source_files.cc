#include "control/formats/source_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "control/config/size_limits.h"

namespace leasehold::formats {
namespace {

constexpr unsigned max_include_depth = 16;
constexpr size_t max_files = 200'000;

template <class Read>
auto beside_or_here(const SourceFile& from, unsigned line, const std::string& path, Read read) {
  const std::string_view directory = from.name.substr(0, from.name.rfind('/') + 1);
  if (!path.starts_with('/') && !directory.empty()) {
    try {
      return read(std::string(directory) + path);
    } catch (const Error&) {
      // The server itself looks in its working directory, so that is the failure to report.
    }
  }
  try {
    return read(path);
  } catch (const Error& error) {
    fail({from.name, line}, "cannot include " + to_printable(bytes_of(error.what())),
         "or remove this line");
  }
}

}  // namespace

std::string located(SourceLocation place, const std::string& text) {
  const std::string file = to_printable(bytes_of(place.file));
  if (place.line == 0) return fmt::format("{}: {}", file, text);
  return fmt::format("{}:{}: {}", file, place.line, text);
}

void fail(SourceLocation place, const std::string& cause, const std::string& remedy) {
  throw Error(located(place, cause + "; " + remedy));
}

SourceFile SourceFiles::open(const std::string& path) {
  std::string text = system_.read(path);
  bytes_ += text.size();
  if (++opened_ > max_files || bytes_ > config::limits::file_mib << 20) {
    fail({path},
         fmt::format("the import comes to more than {} files or {} MiB", max_files,
                     config::limits::file_mib),
         "add the hosts through the API");
  }
  return {*names_.insert(path).first, std::move(text)};
}

SourceFile SourceFiles::include(const SourceFile& from, unsigned line, const std::string& path) {
  if (from.depth == max_include_depth) {
    fail({from.name, line}, fmt::format("includes nest more than {} deep", max_include_depth),
         "see that no file includes itself");
  }
  SourceFile file =
      beside_or_here(from, line, path, [&](const std::string& at) { return open(at); });
  file.depth = from.depth + 1;
  return file;
}

std::vector<std::string> SourceFiles::list(const SourceFile& from, unsigned line,
                                           const std::string& directory) {
  std::vector<std::string> paths = beside_or_here(from, line, directory, system_.list);
  for (std::string& name : paths) name.insert(0, directory + (directory.ends_with('/') ? "" : "/"));
  std::ranges::sort(paths);
  return paths;
}

}  // namespace leasehold::formats
