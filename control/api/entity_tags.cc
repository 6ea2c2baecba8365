#include "control/api/entity_tags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "dataplane/snapshot/hash.h"

namespace leasehold::api {
namespace {

// A shell takes the quotes off a tag, and a proxy that compresses makes it a weak one.
bool lists_tag(std::string_view header, const std::optional<std::string>& tag) {
  return tag && std::ranges::any_of(split(header, ", \t"), [&](std::string_view given) {
           if (given.starts_with("W/")) given.remove_prefix(2);
           return given == "*" || given == *tag || fmt::format("\"{}\"", given) == *tag;
         });
}

}  // namespace

std::string version_tag(uint32_t version) { return fmt::format("\"{}\"", version); }

std::string content_tag(const Json& value) {
  return fmt::format("\"{:016x}\"", digest(bytes_of(to_text(value))));
}

http::HttpResponse with_tag(http::HttpResponse response, std::string tag) {
  response.headers["etag"] = std::move(tag);
  return response;
}

bool is_conditional(const http::HttpRequest& request) {
  return request.headers.contains("if-match") || request.headers.contains("if-none-match");
}

void check_conditions(const http::HttpRequest& request, const std::optional<std::string>& tag) {
  const auto match = request.headers.find("if-match");
  if (match != request.headers.end() && !lists_tag(match->second, tag)) {
    throw http::HttpError(
        412, fmt::format("this has changed since it was read, and is now {}; read it again, and "
                         "redo your change",
                         tag.value_or("gone")));
  }
  const auto none = request.headers.find("if-none-match");
  if (none != request.headers.end() && lists_tag(none->second, tag))
    throw http::HttpError(412, "this exists already; leave out If-None-Match to replace it");
}

}  // namespace leasehold::api
