#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "control/config/config.h"
#include "control/http/server.h"
#include "control/server/versions/config_change.h"
#include "control/sys/warnings.h"

namespace leasehold::daemon {

// Keeps the tokens and the certificate of the API over TCP as the process's own file has them. No
// stored version counts, so neither a rollback nor another node can bring a revoked token back.
class ApiCredentials final : public server::ConfigObserver {
 public:
  // It is told of each change of a token, once that holds.
  using Recorder = std::function<void(std::string_view author, const server::ChangeRecord&)>;

  // Reads the files, and has `server` listen. Throws Error if any of them is bad.
  ApiCredentials(http::HttpServer& server, config::ApiConfig settings, std::string own_file,
                 sys::Warnings& warnings, Recorder record);

  // From any thread: reads [api] and its files again. A token that is in doubt is refused, and
  // `status` tells why.
  void reload();

 private:
  // Tells that a file is as it was, without the right to read it.
  struct FileStamp {
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modified_s = 0;
    int64_t modified_ns = 0;

    bool operator==(const FileStamp&) const = default;
  };
  struct TokenFile {
    std::optional<FileStamp> stamp;
    std::string secret;
  };
  using Problems = std::vector<std::string>;

  static std::optional<FileStamp> stamp_of(const std::string& path);

  void applied(const server::CandidateConfig& candidate, server::ApplyResult& result) override;
  config::ApiCredentialFiles named_by_own_file() const;
  bool is_named_by_own_file(const config::ApiCredentialFiles& files) const;
  Problems renew(std::string_view author);
  std::vector<http::ApiToken> read_tokens(Problems& problems);
  TokenFile read_token_file(const std::string& path, Problems& problems) const;
  void read_certificate();

  http::HttpServer& server_;
  const std::string own_file_;
  const Recorder record_;
  sys::Warning unread_table_;
  sys::Warning unread_files_;

  std::mutex mutex_;
  config::ApiCredentialFiles files_;
  std::map<std::string, TokenFile> token_files_;  // by path
  std::vector<http::ApiToken> tokens_;
  std::optional<http::TlsContext> tls_;
  std::array<std::optional<FileStamp>, 2> tls_stamps_;
};

}  // namespace leasehold::daemon
