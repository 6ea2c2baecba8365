#pragma once

#include <string>

#include "base/error.h"

namespace leasehold::db {

// The stored bytes are not what was written. The store adds the place and the remedy.
class Corruption : public Error {
 public:
  using Error::Error;

  // For a store that no server has open. A kind of damage may know a better remedy than the usual.
  std::string explain(const std::string& file, std::string_view usual_remedy) const {
    return file + ": the store is damaged: " + what() + "; " + std::string(remedy(usual_remedy));
  }

 private:
  virtual std::string_view remedy(std::string_view usual) const { return usual; }
};

// The same of the log, without which the database is still a sound one of a moment earlier.
class LogCorruption : public Corruption {
 public:
  explicit LogCorruption(const std::string& fault) : Corruption("its log data.wal " + fault) {}

 private:
  std::string_view remedy(std::string_view /*usual*/) const override {
    return "put the right file back, or see \"A damaged or missing log\" in docs/backup.md";
  }
};

// A call to LMDB or the kernel failed. The code is an errno or one of LMDB's.
class Failure : public Error {
 public:
  Failure(const std::string& what, int code) : Error(what), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

// Unless `code` is 0, throws Corruption or a Failure that says "cannot <action>: <cause>".
void check(int code, std::string_view action);

}  // namespace leasehold::db
