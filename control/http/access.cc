#include "control/http/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "base/address.h"
#include "base/bytes.h"
#include "base/text.h"
#include "base/text_file.h"
#include "control/http/tls.h"

namespace leasehold::http {
namespace {

constexpr TextFileKind token_file{"a file that holds the token", 8 << 10,
                                  "this is not a token; write one word of ASCII, of at most 8 KiB"};

// A site can point its own name at 127.0.0.1, and then read as if it were the status page.
bool may_be_rebound(std::string_view host) {
  const std::string name = lower_case(host.substr(0, host.rfind(':')));
  return name.find('.') != std::string::npos && !name.starts_with('[') &&
         !name.ends_with(".localhost") && !Address::parse(name);
}

}  // namespace

std::string read_token(const std::string& path) {
  const std::string text = read_text_file(path, token_file);
  const std::string_view token = trimmed(text);
  const auto is_visible = [](unsigned char letter) { return std::isgraph(letter) != 0; };
  if (token.empty() || !std::ranges::all_of(token, is_visible))
    throw Error(fmt::format("{}: {}", path, token_file.if_too_large));
  return std::string(token);
}

const ApiToken& require_token(const Fields& headers, std::span<const ApiToken> tokens) {
  constexpr std::string_view scheme = "bearer ";
  const auto found = headers.find("authorization");
  const std::string_view given = found != headers.end() ? found->second : std::string_view();
  if (lower_case(given.substr(0, scheme.size())) != scheme) {
    throw HttpError(401,
                    "a token is required; send \"Authorization: Bearer TOKEN\", or give leasectl "
                    "--token-file");
  }
  for (const ApiToken& token : tokens) {
    if (is_same_secret(trimmed(given.substr(scheme.size())), token.secret)) return token;
  }
  throw HttpError(401, "the token is wrong or revoked; send one that the server's [api] names");
}

void require_role(const HttpRequest& head, const ApiToken& token, AccessRole least) {
  // A body takes memory, and a turn, that changes need.
  const bool is_reader_with_body = token.role == AccessRole::read && announces_body(head);
  if (token.role >= least && !is_reader_with_body) return;
  const std::string who =
      fmt::format("the token {} has the role {}", in_quotes(token.name), name_of(token.role));
  if (token.role >= least) throw HttpError(403, who + ", which may send no body; leave it out");
  throw HttpError(403, fmt::format("{}, and {} {} needs {}; use a token with that role", who,
                                   head.method, to_printable(bytes_of(head.path)), name_of(least)));
}

bool announces_body(const HttpRequest& head) {
  const auto length = head.headers.find("content-length");
  return head.headers.contains("transfer-encoding") ||
         (length != head.headers.end() && length->second != "0");
}

void refuse_foreign_sites(const HttpRequest& request) {
  // Browsers name the origin of every request but a GET, and the status page only reads.
  if (request.method != "GET" && request.headers.contains("origin"))
    throw HttpError(403, "a web page may only read through the socket; use leasectl for changes");
  const auto host = request.headers.find("host");
  if (host != request.headers.end() && may_be_rebound(host->second))
    throw HttpError(403,
                    "the socket does not accept a domain name as Host; send \"Host: localhost\"");
}

}  // namespace leasehold::http
