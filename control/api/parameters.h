#pragma once

#include "base/address.h"
#include "control/api/process.h"
#include "control/http/message.h"

// A request's parameters as values. Each throws an HttpError that tells the valid form.

namespace leasehold::api {

HttpError invalid(std::string_view name, std::string_view text, std::string_view form);

template <class Value>
std::optional<Value> parsed(const HttpRequest& request, std::string_view name,
                            std::string_view form) {
  const auto text = request.parameter(name);
  const std::optional<Value> value = text ? Value::parse(*text) : std::nullopt;
  if (text && !value) throw invalid(name, *text, form);
  return value;
}

// Throws an HttpError of 503 while the server starts.
std::shared_ptr<const server::PublishedSnapshot> published_by(const ServerView& server);

// None if it is absent.
Mac mac_in(const HttpRequest& request);
std::optional<Prefix> subnet_in(const HttpRequest& request);
// Exactly one of address, mac and host.
server::LookupKey key_in(const HttpRequest& request);
bool is_set(const HttpRequest& request, std::string_view name);

}  // namespace leasehold::api
