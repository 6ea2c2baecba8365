#pragma once

#include <span>

#include "control/http/message.h"

// Who may use the API: bearer tokens (RFC 6750), and the defence against cross-site requests.

namespace leasehold::http {

// The file's one word, whatever white space is around it. Its Errors never quote the file.
std::string read_token(const std::string& path);

struct ApiToken {
  std::string name;
  std::string secret;
  AccessRole role = AccessRole::read;

  bool operator==(const ApiToken&) const = default;
};

// The one that the Authorization header has. Throws an HttpError if it has none of them.
const ApiToken& require_token(const Fields& headers, std::span<const ApiToken> tokens);

// Throws an HttpError unless the token's role allows a request that needs `least`.
void require_role(const HttpRequest& head, const ApiToken& token, AccessRole least);

bool announces_body(const HttpRequest& head);

// The Unix socket takes no token, and once it is forwarded to a workstation, any site that is open
// in a browser there can send to it. Throws HttpError for what such a site may have sent.
void refuse_foreign_sites(const HttpRequest& request);

}  // namespace leasehold::http
