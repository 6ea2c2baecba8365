#include "lease-db/verify.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "lease-db/store/audit.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/failure.h"

namespace leasehold {
namespace {

namespace fs = std::filesystem;

// A file that changed under a reader that LMDB does not know of would look damaged.
Descriptor keep_servers_out(const fs::path& file) {
  if (file.filename() != db::data_file) return Descriptor();
  Descriptor lock(open((file.parent_path() / db::lock_file).c_str(), O_RDONLY | O_CLOEXEC));
  if (lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw db::Failure("a server is using this store; `leasectl verify` with no path checks it",
                      EWOULDBLOCK);
  }
  return lock;
}

}  // namespace

StoreSummary verify_path(const std::string& path) {
  std::error_code ignored;
  const fs::path file =
      fs::is_directory(path, ignored) ? fs::path(path) / db::data_file : fs::path(path);
  try {
    const Descriptor lock = keep_servers_out(fs::canonical(file, ignored));
    return db::audit_file(file);
  } catch (const db::Corruption& corruption) {
    throw Error(corruption.explain(file, "use another backup"));
  } catch (const db::Failure& failure) {
    throw Error(fmt::format("{}: {}", file.string(), failure.what()));
  }
}

}  // namespace leasehold
