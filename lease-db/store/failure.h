#pragma once

#include <string>

#include "lease-db/error.h"

namespace leasehold::db {

// The stored bytes are not what was written. The store adds the place and the remedy.
class Damage : public Error {
 public:
  using Error::Error;
};

// The same of the log, without which the database is still a sound one of a moment earlier.
class LogDamage : public Damage {
 public:
  // For a store that no server has open.
  static constexpr std::string_view remedy =
      "put the right file back, or see \"A damaged or missing log\" in docs/backup.md";

  explicit LogDamage(const std::string& fault) : Damage("its log data.wal " + fault) {}
};

// A call to LMDB or the kernel failed. The code is an errno or one of LMDB's.
class Failure : public Error {
 public:
  Failure(const std::string& what, int code) : Error(what), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

// Unless `code` is 0, throws Damage or a Failure that says "cannot <action>: <cause>".
void check(int code, std::string_view action);

}  // namespace leasehold::db
