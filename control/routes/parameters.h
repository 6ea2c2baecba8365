#pragma once

#include "control/api/http.h"
#include "lease-db/address.h"
#include "lease-db/mac.h"

// A request's parameters as values. Each throws an HttpError that tells the valid form.

namespace leasehold {

api::HttpError invalid(std::string_view name, std::string_view text, std::string_view form);

template <class Value>
std::optional<Value> parsed(const api::Request& request, std::string_view name,
                            std::string_view form) {
  const auto text = request.parameter(name);
  const std::optional<Value> value = text ? Value::parse(*text) : std::nullopt;
  if (text && !value) throw invalid(name, *text, form);
  return value;
}

// None if it is absent.
Mac mac_in(const api::Request& request);
std::optional<Prefix> subnet_in(const api::Request& request);
bool is_set(const api::Request& request, std::string_view name);

}  // namespace leasehold
