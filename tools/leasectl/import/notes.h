#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "control/formats/source_files.h"

namespace leasehold::importer {

using formats::fail, formats::SourceFile, formats::SourceFiles, formats::SourceLocation;

// Thrown by whatever reads one statement that has no counterpart, and caught before the next.
class Unsupported : public Error {
 public:
  Unsupported(const std::string& cause, const std::string& remedy) : Error(cause + "; " + remedy) {}
};

// What the output lacks, or does in another way than its source. A note names directives and never
// quotes one whole, because it might hold a secret.
class Notes {
 public:
  void add(SourceLocation place, const std::string& cause, const std::string& remedy) {
    notes_.emplace(place, cause + "; " + remedy);
  }

  // Returns whether `step` ended without an Unsupported.
  template <class Step>
  bool attempt(SourceLocation place, Step step) {
    try {
      step();
      return true;
    } catch (const Unsupported& gap) {
      notes_.emplace(place, gap.what());
      return false;
    }
  }

  // "file:line: cause; remedy" in the order of the files and lines, each once.
  std::vector<std::string> listed() const;

 private:
  std::set<std::pair<SourceLocation, std::string>> notes_;
};

// Directives that share a reason not to be carried over.
struct UnsupportedHint {
  std::string_view names;  // with spaces between; a final * makes one a prefix
  std::string_view remedy;
};

bool is_among(std::string_view name, std::string_view names);

// Throws Unsupported with the advice that names `directive`, or else as one that is unknown.
[[noreturn]] void leave_out(std::string_view directive, std::span<const UnsupportedHint> advice);

namespace remedy {
inline constexpr std::string_view dns_updates =
    "Leasehold updates no DNS, so let a [[notify]] consumer do it";
inline constexpr std::string_view failover = "use a [cluster] for a second server";
inline constexpr std::string_view lease_store =
    "leases are kept in data-dir, so bring them over with leasectl import-leases";
inline constexpr std::string_view logging = "set log-level in [server]";
inline constexpr std::string_view timers = "the renewal times follow from lease-time";
inline constexpr std::string_view own_way = "Leasehold has no such setting";
}  // namespace remedy

}  // namespace leasehold::importer
