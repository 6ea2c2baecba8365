#pragma once

// What the store keeps in its directory.

namespace leasehold::db {

inline constexpr const char* data_file = "data.mdb";
inline constexpr const char* draft_file = "data.mdb.new";
inline constexpr const char* log_file = "data.wal";
inline constexpr const char* abandoned_log_file = "data.wal.abandoned";
inline constexpr const char* readers_file = "lock.mdb";
inline constexpr const char* lock_file = "server.lock";
// Empty. It outlasts an `rm *.mdb`, and says that the directory has had a store.
inline constexpr const char* witness_file = "used";
// With a number, the name of a folder that holds the store which a restore replaced.
inline constexpr const char* former_store_prefix = "replaced-";

}  // namespace leasehold::db
