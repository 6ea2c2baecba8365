#include "lease-db/store/failure.h"

#include <fmt/core.h>
#include <lmdb.h>

namespace leasehold::db {

void check(int code, std::string_view action) {
  switch (code) {
    case 0: return;
    case MDB_CORRUPTED:
    case MDB_INCOMPATIBLE:
    case MDB_INVALID:
    case MDB_KEYEXIST:
    case MDB_NOTFOUND:
    case MDB_PAGE_NOTFOUND:
      throw Corruption(fmt::format("cannot {}: {}", action, mdb_strerror(code)));
    default: throw Failure(fmt::format("cannot {}: {}", action, mdb_strerror(code)), code);
  }
}

}  // namespace leasehold::db
