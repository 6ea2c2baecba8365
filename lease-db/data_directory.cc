#include "lease-db/data_directory.h"

#include <fmt/core.h>

#include "base/text_file.h"
#include "lease-db/backup.h"
#include "lease-db/store/audit.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/dump.h"
#include "lease-db/store/failure.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

// A plain copy of a store's file would keep its stream, and its pools would not probe. A backup of
// it has the mark that prevents both, and needs no log.
StoreSummary write_backup_of(const fs::path& file, const fs::path& copy) {
  const Descriptor lock = db::keep_servers_out(file);
  BackupWriter writer(copy);
  db::read_file(file, [&](db::Contents& contents) {
    db::dump(contents, db::Secrets::kept, [&](Bytes piece) {
      writer.add(piece);
      return true;
    });
  });
  return writer.finish().summary;
}

}  // namespace

bool has_had_store(const std::string& directory) {
  return file_exists(fs::path(directory) / db::data_file) ||
         file_exists(fs::path(directory) / db::witness_file);
}

bool is_store_in_use(const std::string& directory) {
  try {
    db::keep_servers_out(fs::path(directory) / db::data_file);
    return false;
  } catch (const db::Failure&) {
    return true;
  }
}

Restored restore_store(const std::string& backup, const std::string& directory) {
  const fs::path file = db::database_at(backup);
  std::error_code missing;
  const fs::path source = fs::canonical(file, missing);
  const fs::path target = fs::canonical(directory, missing);
  if (source == target / db::data_file)
    throw Error(fmt::format("{}: it is the store of {} itself; name a backup", backup, directory));
  if (source == target / db::draft_file) {
    throw Error(fmt::format("{}: a restore writes to {} itself; give the backup another name",
                            backup, db::draft_file));
  }
  try {
    const db::Directory locked(directory);
    const StoreSummary summary = write_backup_of(file, locked.clear_draft());
    return {summary, locked.replace_with_draft()};
  } catch (const db::Corruption& corruption) {
    throw Error(corruption.explain(file, "use another backup"));
  } catch (const db::Failure& failure) {
    throw Error(fmt::format("{}: not restored: {}", directory,
                            failure.code() == EWOULDBLOCK
                                ? "a server is using the directory or the backup; stop it first"
                                : failure.what()));
  }
}

}  // namespace leasehold
