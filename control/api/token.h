#pragma once

#include "control/api/http.h"

// Bearer tokens (RFC 6750).

namespace leasehold::api {

// The file's one word, whatever white space is around it. Its Errors never quote the file.
std::string read_token(const std::string& path);

// Throws an HttpError unless the Authorization header has `token`.
void require_token(const Fields& headers, std::string_view token);

}  // namespace leasehold::api
