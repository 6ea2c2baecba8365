#pragma once

#include "control/http/message.h"

// Who may use the API: bearer tokens (RFC 6750), and the defence against cross-site requests.

namespace leasehold::http {

// The file's one word, whatever white space is around it. Its Errors never quote the file.
std::string read_token(const std::string& path);

// Throws an HttpError unless the Authorization header has `token`.
void require_token(const Fields& headers, std::string_view token);

// The Unix socket takes no token, and once it is forwarded to a workstation, any site that is open
// in a browser there can send to it. Throws HttpError for what such a site may have sent.
void refuse_foreign_sites(const HttpRequest& request);

}  // namespace leasehold::http
