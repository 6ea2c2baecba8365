#include "control/daemon/api_credentials.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "control/api/routes.h"
#include "control/config/includes.h"
#include "control/config/parse.h"
#include "control/sys/log.h"

namespace leasehold::daemon {
namespace {

constexpr size_t min_token_bytes = 16;

std::string read_strong_token(const std::string& path) {
  std::string token = http::read_token(path);
  if (token.size() >= min_token_bytes) return token;
  throw Error(
      fmt::format("{}: a token of fewer than {} characters can be guessed; make one with "
                  "`openssl rand -hex 32`",
                  path, min_token_bytes));
}

// Its holder could be either, so neither its name nor its role is known.
void refuse_shared_secrets(std::vector<http::ApiToken>& tokens,
                           std::vector<std::string>& problems) {
  std::map<std::string, std::vector<std::string>> names;
  for (const http::ApiToken& token : tokens) names[token.secret].push_back(in_quotes(token.name));
  for (const auto& [secret, sharing] : names) {
    if (sharing.size() == 1) continue;
    problems.push_back(
        fmt::format("the tokens {} are refused: they are the same; give each its own",
                    fmt::join(sharing, " and ")));
  }
  std::erase_if(tokens,
                [&](const http::ApiToken& token) { return names.at(token.secret).size() > 1; });
}

std::string listed(const std::vector<http::ApiToken>& tokens) {
  std::vector<std::string> each;
  for (const http::ApiToken& token : tokens)
    each.push_back(fmt::format("{} ({})", token.name, name_of(token.role)));
  return each.empty() ? "none" : fmt::to_string(fmt::join(each, ", "));
}

std::vector<server::ChangeRecord> changes_between(const std::vector<http::ApiToken>& before,
                                                  const std::vector<http::ApiToken>& after) {
  std::vector<server::ChangeRecord> records;
  for (const http::ApiToken& old : before) {
    if (std::ranges::count(after, old.name, &http::ApiToken::name) == 0)
      records.push_back({"removed", "token " + old.name});
  }
  for (const http::ApiToken& token : after) {
    const auto old = std::ranges::find(before, token.name, &http::ApiToken::name);
    const bool is_new = old == before.end();
    if (!is_new && *old == token) continue;
    const bool is_replaced = !is_new && old->secret != token.secret;
    records.push_back(
        {is_new ? "added" : "updated", "token " + token.name,
         fmt::format("role {}{}", name_of(token.role), is_replaced ? ", with a new secret" : "")});
  }
  return records;
}

}  // namespace

ApiCredentials::ApiCredentials(http::HttpServer& server, config::ApiConfig settings,
                               std::string own_file, sys::Warnings& warnings, Recorder record)
    : server_(server),
      own_file_(std::move(own_file)),
      record_(std::move(record)),
      unread_table_(warnings, "api"),
      unread_files_(warnings, "api"),
      files_(std::move(settings.files)) {
  Problems problems;
  tokens_ = read_tokens(problems);
  if (!problems.empty()) throw Error(fmt::to_string(fmt::join(problems, "\n")));
  if (!files_.certificate.empty()) read_certificate();
  const std::string address = to_string(settings.listen.address);
  server_.listen({address, settings.listen.port, {tokens_, tls_}, api::paths_without_token()});
  log::info("the API listens on port {} of {}, {} TLS; its tokens are {}", settings.listen.port,
            address, tls_ ? "with" : "without", listed(tokens_));
}

void ApiCredentials::reload() {
  const std::scoped_lock lock(mutex_);
  try {
    files_ = named_by_own_file();
    unread_table_.clear();
  } catch (const Error& failure) {
    unread_table_.raise(
        fmt::format("[api] was not read again, so it names the same tokens: {}", failure.what()));
  }
  renew("SIGHUP");
}

// `leasectl apply` of the server's own file does what SIGHUP does.
void ApiCredentials::applied(const server::CandidateConfig& candidate,
                             server::ApplyResult& result) {
  if (candidate.cause != "apply") return;
  const config::ApiCredentialFiles wanted =
      result.config->server.api.value_or(config::ApiConfig()).files;
  const std::scoped_lock lock(mutex_);
  if (wanted != files_ && !is_named_by_own_file(wanted)) {
    return result.warnings.push_back(
        fmt::format("the tokens and the certificate of [api] stay as they are, since only the "
                    "server's own file sets them; edit {}, and send SIGHUP",
                    own_file_));
  }
  if (std::exchange(files_, wanted) != wanted) unread_table_.clear();
  std::ranges::move(renew(candidate.terms.author), std::back_inserter(result.warnings));
}

// A mistake in another table or file must not keep a token from being revoked.
config::ApiCredentialFiles ApiCredentials::named_by_own_file() const {
  const auto settings = config::parse_settings(config::read_settings_text(own_file_));
  if (!settings) throw Error(fmt::format("{0} has a mistake; see `leasectl check {0}`", own_file_));
  return settings->server.api.value_or(config::ApiConfig()).files;
}

bool ApiCredentials::is_named_by_own_file(const config::ApiCredentialFiles& files) const {
  try {
    return named_by_own_file() == files;
  } catch (const Error&) {
    return false;
  }
}

ApiCredentials::Problems ApiCredentials::renew(std::string_view author) {
  Problems problems;
  std::vector<http::ApiToken> tokens = read_tokens(problems);
  try {
    if (tls_ && !files_.certificate.empty()) read_certificate();
  } catch (const Error& failure) {
    problems.push_back(fmt::format("the API keeps its former certificate: {}", failure.what()));
  }
  server_.renew({tokens, tls_});
  if (tokens != tokens_) log::info("the API's tokens have changed, and are {}", listed(tokens));
  const std::vector<server::ChangeRecord> changes = changes_between(tokens_, tokens);
  tokens_ = std::move(tokens);
  unread_files_.set(fmt::to_string(fmt::join(problems, "\n")));
  for (const server::ChangeRecord& change : changes) record_(author, change);
  return problems;
}

std::vector<http::ApiToken> ApiCredentials::read_tokens(Problems& problems) {
  std::vector<http::ApiToken> tokens;
  std::map<std::string, TokenFile> read;
  for (const config::TokenConfig& token : files_.tokens) {
    try {
      const TokenFile& file = read[token.file] = read_token_file(token.file, problems);
      tokens.push_back({token.name, file.secret, token.role});
    } catch (const Error& failure) {
      problems.push_back(
          fmt::format("the token {} is refused: {}", in_quotes(token.name), failure.what()));
    }
  }
  token_files_ = std::move(read);
  refuse_shared_secrets(tokens, problems);
  return tokens;
}

// The server may have read the file with privileges that it has given up since.
ApiCredentials::TokenFile ApiCredentials::read_token_file(const std::string& path,
                                                          Problems& problems) const {
  const std::optional<FileStamp> stamp = stamp_of(path);
  const bool is_closed =
      faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0 && errno == EACCES;
  if (!is_closed) return {stamp, read_strong_token(path)};
  const auto former = token_files_.find(path);
  if (former == token_files_.end() || (stamp && stamp != former->second.stamp))
    throw Error(path + ": the server's user may not read it; allow that, or restart the server");
  if (!stamp) {
    problems.push_back(path +
                       ": the server's user cannot see whether it has changed, so its former token "
                       "holds; let that user enter its directory");
  }
  return former->second;
}

void ApiCredentials::read_certificate() {
  const std::array stamps{stamp_of(files_.certificate), stamp_of(files_.key)};
  if (tls_ && stamps == tls_stamps_) return;
  const bool is_renewal = tls_.has_value();
  tls_ = http::TlsContext::for_server(files_.certificate, files_.key);
  tls_stamps_ = stamps;
  if (is_renewal) log::info("the API has a new certificate, from {}", files_.certificate);
}

std::optional<ApiCredentials::FileStamp> ApiCredentials::stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace leasehold::daemon
