#pragma once

#include "control/http/json.h"

// Conditional requests (RFC 9110 §13), with which two clients do not undo each other's changes.

namespace leasehold::api {

std::string version_tag(uint32_t version);
std::string content_tag(const Json& value);

http::HttpResponse with_tag(http::HttpResponse response, std::string tag);

bool is_conditional(const http::HttpRequest& request);
// Throws an HttpError of 412 unless If-Match and If-None-Match hold. What does not exist has no
// tag.
void check_conditions(const http::HttpRequest& request, const std::optional<std::string>& tag);

}  // namespace leasehold::api
