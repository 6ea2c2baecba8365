#include "control/api/parameters.h"

#include <fmt/core.h>

namespace leasehold::api {
namespace {

Prefix leased_in(std::string_view text) {
  if (const auto address = Address::parse(text); address && *address) return {*address, 0};
  const auto prefix = Prefix::parse(text);
  if (prefix && !prefix->address.is_v4() && prefix->length != 0) return *prefix;
  throw invalid("address", text, "one address, or a delegated prefix such as fd00:1::/56");
}

}  // namespace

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

// The empty name would select every lease that has none.
server::LookupKey key_in(const HttpRequest& request) {
  const http::Fields& query = request.query;
  if (query.count("address") + query.count("mac") + query.count("host") != 1)
    throw HttpError(400, "give exactly one of address, mac and host");
  if (const auto text = request.parameter("address")) return leased_in(*text);
  if (const Mac mac = mac_in(request)) return mac;
  if (query.at("host").empty()) throw invalid("host", "", "a host's name");
  return query.at("host");
}

bool is_set(const HttpRequest& request, std::string_view name) {
  const std::string_view text = request.parameter(name).value_or("false");
  if (text != "true" && text != "false") throw invalid(name, text, "true or false");
  return text == "true";
}

}  // namespace leasehold::api
