#include "lease-db/verify.h"

#include <fmt/core.h>

#include "lease-db/store/audit.h"
#include "lease-db/store/directory.h"
#include "lease-db/store/failure.h"

namespace leasehold {

StoreSummary verify_path(const std::string& path) {
  const std::filesystem::path file = db::database_at(path);
  try {
    const Descriptor lock = db::keep_servers_out(file);
    return db::audit_file(file);
  } catch (const db::Corruption& corruption) {
    throw Error(corruption.explain(file, "use another backup"));
  } catch (const db::Failure& failure) {
    throw Error(fmt::format("{}: {}", file.string(), failure.what()));
  }
}

}  // namespace leasehold
