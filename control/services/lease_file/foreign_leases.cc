#include "control/services/lease_file/foreign_leases.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "control/formats/dnsmasq/leases.h"
#include "control/formats/registry.h"
#include "control/sys/log.h"
#include "dataplane/engine/clock.h"
#include "lease-db/store.h"

namespace leasehold::services {
namespace {

// A file of ours may lag behind the store, by less than this, but is never ahead of it.
constexpr int64_t longest_lag_s = 60;

bool could_come_from(const formats::LeaseRecord& row, const formats::LeaseRecord& record,
                     int64_t written_at) {
  constexpr int64_t rounding_s = 2;
  if (row.is_lease()) return record.ends <= row.ends + rounding_s;
  return row.ends + longest_lag_s >= written_at;
}

bool has_leases_of_another(const std::string& path, int64_t written_at, const Store& store,
                           const Clock& clock) {
  formats::LeaseFileContents findings;
  try {
    formats::read_lease_file(formats::FileFormat::dnsmasq, {path, formats::load_lease_file(path)},
                             findings);
  } catch (const Error&) {
    return true;
  }
  formats::LeaseList& records = findings.records;
  records.keep_latest();
  const auto is_live = [&](size_t index) { return records[index].ends > clock.wall_ms() / 1000; };
  size_t next = 0;
  bool found = false;
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    for (; next < records.size() && records.address(next) <= row.head().address; ++next) {
      const bool has_row = records.address(next) == row.head().address;
      found |= is_live(next) &&
               !(has_row && could_come_from(formats::LeaseRecord::from(row, clock.skew()),
                                            records[next], written_at));
    }
    return !found && next < records.size();
  });
  for (; next < records.size() && !found; ++next) found = is_live(next);
  return found;
}

}  // namespace

void keep_leases_of_another(const std::string& path, const Store& store, const Clock& clock) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  if (!has_leases_of_another(path, status.st_mtime, store, clock)) return;
  const std::string copy = formats::copy_aside_name(path, formats::copies_aside(path) + 1);
  std::error_code error;
  if (!std::filesystem::copy_file(path, copy, error)) {
    throw Error(
        fmt::format("it has another server's leases, which cannot be copied to {} ({}), so "
                    "it is left alone until you have imported them and emptied it",
                    copy, error.message()));
  }
  log::warning(
      "{} had another server's leases, which are now in {}; to keep them, run: leasectl "
      "import-leases --from dnsmasq {}",
      path, copy, path);
}

}  // namespace leasehold::services
