#include "control/http/endpoint.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/address.h"
#include "base/text.h"
#include "control/http/message.h"

namespace leasehold::http {
namespace {

uint16_t default_port(bool tls) { return tls ? 443 : 80; }

bool is_name(std::string_view host) {
  return !host.empty() && host.size() <= 253 && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  });
}

std::optional<std::string_view> parse_host(std::string_view text) {
  if (is_name(text)) return text;
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  const std::string_view inside = text.substr(1, text.size() - 2);
  if (inside.find(':') == std::string_view::npos || !Address::parse(inside)) return std::nullopt;
  return inside;
}

}  // namespace

std::optional<HttpEndpoint> HttpEndpoint::parse(std::string_view url) {
  if (std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c > '~'; }))
    return std::nullopt;
  const std::string scheme = lower_case(url.substr(0, url.find("//")));
  if (scheme.size() == url.size() || (scheme != "http:" && scheme != "https:")) return std::nullopt;
  url = url.substr(0, url.find('#')).substr(scheme.size() + 2);

  const std::string_view authority = url.substr(0, url.find_first_of("/?"));
  const std::string_view path = url.substr(authority.size());
  const size_t colon = authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
  const bool tls = scheme == "https:";
  const auto host = parse_host(authority.substr(0, colon));
  const uint16_t port = colon == std::string_view::npos
                            ? default_port(tls)
                            : parse_decimal<uint16_t>(authority.substr(colon + 1)).value_or(0);
  if (!host || port == 0) return std::nullopt;
  return HttpEndpoint{.tls = tls,
                      .host = std::string(*host),
                      .port = port,
                      .path = fmt::format("{}{}", path.starts_with('/') ? "" : "/", path)};
}

std::string HttpEndpoint::authority() const {
  const std::string name = host.find(':') == std::string::npos ? host : '[' + host + ']';
  return port == default_port(tls) ? name : fmt::format("{}:{}", name, port);
}

std::string HttpEndpoint::origin() const { return (tls ? "https://" : "http://") + authority(); }

}  // namespace leasehold::http
