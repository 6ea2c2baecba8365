#pragma once

#include <atomic>
#include <mutex>
#include <variant>

#include "control/api/client.h"
#include "control/config/cluster_config.h"

// As much of etcd's v3 API as a cluster needs, through the JSON gateway that every etcd has.

namespace leasehold::etcd {

using Revision = int64_t;
using LeaseId = int64_t;

// No member did what was asked. A write may have taken effect all the same.
class Failure : public Error {
 public:
  using Error::Error;
};

struct Record {
  std::string key;
  std::string value;
  Revision created = 0;
  Revision modified = 0;
  LeaseId lease = 0;
};

// One key, or those from `first` up to but not including `end`.
struct Keys {
  std::string first;
  std::string end;

  static Keys under(std::string prefix);
};

// A key that does not exist was created at 0.
struct CreatedAt {
  std::string key;
  Revision revision;
};
struct HasValue {
  std::string key;
  std::string value;
};
struct UnchangedSince {
  Keys keys;
  Revision revision;
};
using Condition = std::variant<CreatedAt, HasValue, UnchangedSince>;

struct Get {
  Keys keys;
  size_t limit = 0;
};
struct Put {
  std::string key;
  std::string_view value;
  LeaseId lease = 0;
};
struct Erase {
  Keys keys;
};
using Operation = std::variant<Get, Put, Erase>;

struct Transaction {
  std::vector<Condition> when;
  std::vector<Operation> then;
  std::vector<Operation> otherwise;
};

struct Outcome {
  bool succeeded = false;
  Revision revision = 0;
  std::vector<Record> records;  // of every Get that ran, in order
};

struct Lease {
  LeaseId id = 0;
  std::chrono::seconds time{};
};

// The members and the credentials. It reads their files at once, and threads may share it.
struct Access {
  // Checking a password is slow by design, so all threads go by the outcome of the last login.
  struct Login {
    std::string token;
    std::string refusal;
    std::chrono::steady_clock::time_point next_try;
  };

  explicit Access(const ClusterConfig& config);

  Login login() const;
  void remember(Login login) const;

  std::vector<std::string> urls;
  std::vector<api::Client> members;
  std::string user;
  std::string password;
  // The member to ask first, so that only one client has to wait for a dead one.
  mutable std::atomic<size_t> answering{0};

 private:
  mutable std::mutex mutex_;
  mutable Login login_;
};

// For one thread. It stays with a member until that fails, and then asks each of the others once,
// so every request must be safe to repeat. Reads are linearizable. All calls throw Failure.
class Client {
 public:
  Client(const Access& access, api::Duration patience) : access_(access), patience_(patience) {}

  Outcome run(const Transaction& transaction);
  Outcome get(Keys keys, size_t limit = 0) { return run({.then = {Get{std::move(keys), limit}}}); }

  // etcd may grant more time than was asked for.
  Lease grant(std::chrono::seconds time);
  // False if the lease has ended.
  bool keep_alive(LeaseId lease);
  void revoke(LeaseId lease);
  void compact(Revision revision);

 private:
  class Reply;

  Reply call(const char* path, const std::string& body);
  Reply call_member(const char* path, const std::string& body);
  Reply post(const char* path, const std::string& body, const std::string& token);
  std::string replace_token(const std::string& refused);

  const Access& access_;
  const api::Duration patience_;
  size_t member_ = 0;
  std::optional<api::Connection> connection_;
};

}  // namespace leasehold::etcd
