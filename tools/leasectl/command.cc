#include "tools/leasectl/command.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "control/http/access.h"
#include "control/http/client.h"

#include "tools/leasectl/output.h"

namespace leasehold::leasectl {
namespace {

constexpr std::chrono::minutes time_to_read{1};
// A change is answered once it is in force, and may have to queue behind other large ones.
constexpr std::chrono::minutes time_to_change{30};

http::HttpEndpoint endpoint_of(const Invocation& invocation) {
  auto endpoint = http::HttpEndpoint::parse(invocation.socket);
  if (!endpoint) throw Error("--socket is not a valid URL; write it like https://HOST:PORT");
  if (!endpoint->tls && !invocation.ca_file.empty())
    throw Error("--ca-file is for TLS, which http:// does not use; write https://");
  endpoint->ca_file = invocation.ca_file;
  return *endpoint;
}

[[noreturn]] void fail(const Invocation& invocation, const http::HttpResponse& response) {
  const Json answer = Json::parse(response.body, nullptr, false);
  if (answer.contains("error") && answer["error"].is_string())
    throw Error(answer["error"].get<std::string>());
  invocation.reject_answer(response.status);
}

// The URL that a standby's refusal points to, or none for any other response. Throws Error if the
// request cannot go there.
std::optional<std::string> active_url_in(const http::HttpResponse& response,
                                         const Invocation& invocation) {
  if (response.status != 409) return std::nullopt;
  const Json answer = Json::parse(response.body, nullptr, false);
  const auto text = [&](const char* key) {
    const bool is_text = answer.contains(key) && answer[key].is_string();
    return is_text ? to_printable(bytes_of(answer[key].get_ref<const std::string&>())) : "";
  };
  const std::string active = text("active");
  if (active.empty()) return std::nullopt;
  const auto endpoint = http::HttpEndpoint::parse(text("active-url"));
  const auto refuse = [&](const std::string& advice) {
    throw Error(text("error") + '\n' + advice);
  };
  if (!endpoint) {
    refuse(
        fmt::format("{} names no URL for its API, so run the command there; an [api] that other "
                    "machines can reach would let leasectl pass it on",
                    active));
  } else if (!endpoint->tls) {
    refuse(
        fmt::format("its API is at {}, and leasectl passes no token on without TLS; run the "
                    "command there, or give that node an https:// api-url",
                    endpoint->origin()));
  } else if (invocation.token_file.empty()) {
    refuse(
        fmt::format("to have leasectl pass it on to {}, give --token-file with a token of {}, and "
                    "--ca-file unless the system trusts its certificate",
                    endpoint->origin(), active));
  }
  complain(fmt::format("leasectl: this node is a standby, so the command goes to {} at {}", active,
                       endpoint->origin()));
  return endpoint->origin();
}

}  // namespace

bool is_number(std::string_view text) {
  return !text.empty() && text.size() < 20 &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_name(std::string_view text) { return !text.empty(); }

int wrong_usage(std::string_view advice) {
  complain(fmt::format("leasectl: {}; see leasectl --help", advice));
  return exit_usage;
}

Json Invocation::get(std::string path, http::Fields query) const {
  return send({.path = std::move(path), .query = std::move(query)});
}

http::HttpResponse Invocation::exchange(http::HttpRequest request, http::Duration timeout,
                                        const http::BodyReceiver& receive) const {
  if (socket.find("://") == std::string::npos)
    return http::HttpClient(socket, timeout).send(request, receive);
  const http::HttpEndpoint endpoint = endpoint_of(*this);
  // A proxy may serve the API under a path.
  request.path.insert(0, endpoint.path, 0, endpoint.path.find_last_not_of('/') + 1);
  if (!token_file.empty())
    request.headers["authorization"] = "Bearer " + http::read_token(token_file);
  return http::HttpClient(endpoint, timeout).send(request, receive);
}

Json Invocation::send(const http::HttpRequest& request, const http::BodyReceiver& receive) const {
  const http::Duration timeout = request.method == "GET" ? time_to_read : time_to_change;
  http::HttpResponse response = exchange(request, timeout, receive);
  if (auto url = has_followed ? std::nullopt : active_url_in(response, *this)) {
    socket = std::move(*url);
    has_followed = true;
    response = exchange(request, timeout, receive);
  }
  if (receive && response.ok()) return {};
  if (!response.ok()) fail(*this, response);
  Json answer = Json::parse(response.body, nullptr, false);
  if (!answer.is_object()) reject_answer(response.status);
  return answer;
}

std::string Invocation::get_text(std::string path, http::Fields query) const {
  http::HttpResponse response =
      exchange({.path = std::move(path), .query = std::move(query)}, time_to_read);
  if (!response.ok()) fail(*this, response);
  return std::move(response.body);
}

void Invocation::reject_answer(unsigned status) const {
  throw Error(
      fmt::format("{}: the answer (status {}) is not Leasehold's; check --socket", socket, status));
}

}  // namespace leasehold::leasectl
