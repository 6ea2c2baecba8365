#pragma once

#include "base/json.h"
#include "control/http/message.h"

namespace leasehold::http {

HttpResponse json_response(const Json& value, unsigned status = 200);
// {"error": cause}
HttpResponse error_response(unsigned status, std::string_view cause);

// The request's body. Throws HttpError unless it is an object of a sane depth and size.
Json object_in(const HttpRequest& request);

}  // namespace leasehold::http
