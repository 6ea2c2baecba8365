#include "control/api/parameters.h"

#include <fmt/core.h>

namespace leasehold::api {

HttpError invalid(std::string_view name, std::string_view text, std::string_view form) {
  return {400,
          fmt::format("{} \"{}\" is not valid; give {}", name, to_printable(bytes_of(text)), form)};
}

std::shared_ptr<const server::PublishedSnapshot> published_by(const ServerView& server) {
  auto published = server.published();
  if (!published) throw HttpError(503, "the server is still starting; try again in a moment");
  return published;
}

// The empty MAC would select every lease that has none.
Mac mac_in(const HttpRequest& request) {
  constexpr std::string_view form = "six bytes, not all zero, such as 52:54:00:13:2c:8d";
  const std::optional<Mac> mac = parsed<Mac>(request, "mac", form);
  if (mac && !*mac) throw invalid("mac", request.query.at("mac"), form);
  return mac.value_or(Mac());
}

std::optional<Prefix> subnet_in(const HttpRequest& request) {
  return parsed<Prefix>(request, "subnet", "a prefix such as 10.0.0.0/24");
}

bool is_set(const HttpRequest& request, std::string_view name) {
  const std::string_view text = request.parameter(name).value_or("false");
  if (text != "true" && text != "false") throw invalid(name, text, "true or false");
  return text == "true";
}

}  // namespace leasehold::api
