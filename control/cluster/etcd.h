#pragma once

#include <atomic>
#include <mutex>
#include <variant>

#include "control/config/config.h"
#include "control/http/client.h"

// As much of etcd's v3 API as a cluster needs, through the JSON gateway that every etcd has.

namespace leasehold::cluster {

using Revision = int64_t;
using EtcdLeaseId = int64_t;

// No member did what was asked. A write may have taken effect all the same.
class EtcdError : public Error {
 public:
  using Error::Error;
};

struct KeyValue {
  std::string key;
  std::string value;
  Revision created = 0;
  Revision modified = 0;
  EtcdLeaseId lease = 0;
};

// One key, or those from `first` up to but not including `end`.
struct KeyRange {
  std::string first;
  std::string end;

  static KeyRange under(std::string prefix);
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
  KeyRange keys;
  Revision revision;
};
using Compare = std::variant<CreatedAt, HasValue, UnchangedSince>;

struct Get {
  KeyRange keys;
  size_t limit = 0;
  bool keys_only = false;
};
struct Put {
  std::string key;
  std::string_view value;
  EtcdLeaseId lease = 0;
};
struct Erase {
  KeyRange keys;
};
using Operation = std::variant<Get, Put, Erase>;

struct Txn {
  std::vector<Compare> when;
  std::vector<Operation> then;
  std::vector<Operation> otherwise;
};

struct TxnResult {
  bool succeeded = false;
  Revision revision = 0;
  std::vector<KeyValue> records;  // of every Get that ran, in order
};

struct EtcdLease {
  EtcdLeaseId id = 0;
  std::chrono::seconds time{};
};

// The members and the credentials. It reads their files at once, and threads may share it.
struct EtcdAccess {
  // Checking a password is slow by design, so all threads go by the outcome of the last login.
  struct Login {
    std::string token;
    std::string refusal;
    std::chrono::steady_clock::time_point next_try;
  };

  explicit EtcdAccess(const config::ClusterConfig& config);

  Login login() const;
  void remember(Login login) const;

  std::vector<std::string> urls;
  std::vector<http::HttpClient> members;
  std::string user;
  std::string password;
  // The member to ask first, so that only one client has to wait for a dead one.
  mutable std::atomic<size_t> answering{0};

 private:
  mutable std::mutex mutex_;
  mutable Login login_;
};

// For one thread. It stays with a member until that fails, and then asks each of the others once,
// so every request must be safe to repeat. Reads are linearizable. All calls throw EtcdError.
class EtcdClient {
 public:
  EtcdClient(const EtcdAccess& access, http::Duration timeout)
      : access_(access), timeout_(timeout) {}

  TxnResult run(const Txn& transaction);
  TxnResult get(KeyRange keys, size_t limit = 0) {
    return run({.then = {Get{std::move(keys), limit}}});
  }

  // etcd may grant more time than was asked for.
  EtcdLease grant(std::chrono::seconds time);
  // False if the lease has ended.
  bool keep_alive(EtcdLeaseId lease);
  void revoke(EtcdLeaseId lease);
  // False if this user may not.
  bool compact(Revision revision);
  // Whether no compaction has dropped this revision yet.
  bool keeps(Revision revision);

 private:
  class Reply;

  Reply call(const char* path, const std::string& body, bool may_be_denied = false);
  Reply call_member(const char* path, const std::string& body);
  Reply post(const char* path, const std::string& body, const std::string& token);
  http::HttpResponse send(const http::HttpRequest& request, http::Duration timeout);
  std::string replace_token(const std::string& refused);

  const EtcdAccess& access_;
  const http::Duration timeout_;
  size_t member_ = 0;
  std::optional<http::KeptConnection> connection_;  // none until the next request
};

}  // namespace leasehold::cluster
