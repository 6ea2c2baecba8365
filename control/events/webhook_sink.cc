#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/client.h"
#include "control/api/token.h"
#include "control/events/sink.h"

namespace leasehold::events {
namespace {

constexpr size_t max_batch = 500;
constexpr size_t shown_body_bytes = 200;
constexpr size_t searched_body_bytes = 64 << 10;
constexpr size_t shortest_secret = 8;

// The target is a URL, or the absolute path of a file that holds one.
api::Endpoint endpoint_of(const std::string& target) {
  if (!target.starts_with('/')) return api::Endpoint::parse(target).value();
  if (auto endpoint = api::Endpoint::parse(api::read_token(target))) return *endpoint;
  throw Error(target + ": this is not a URL; write one such as https://ipam.example/leases");
}

void blank(std::string& text, std::string_view secret) {
  for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != text.npos; at += 3)
    text.replace(at, secret.size(), "...");
}

// The start of an answer, for the log. Many servers repeat the request in an error.
std::string excerpt(std::string_view body, std::string_view path, std::string_view token) {
  std::string text(body.substr(0, searched_body_bytes));
  blank(text, token);
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find_first_of("/?&="));
    if (part.size() >= shortest_secret) blank(text, part);
    path.remove_prefix(std::min(part.size() + 1, path.size()));
  }
  return to_printable(bytes_of(std::string_view(text).substr(0, shown_body_bytes)));
}

class WebhookSink final : public Sink {
 public:
  explicit WebhookSink(NotifyConfig config) : config_(std::move(config)) {}

  size_t batch_limit() const override { return max_batch; }

  void deliver(std::span<const Json> events, const std::stop_token& stop) override {
    try {
      if (!client_) open();
      post(events, stop);
    } catch (const Error&) {
      client_.reset();  // so the next try reads a renewed ca-file or webhook-file
      throw;
    }
  }

 private:
  void open() {
    endpoint_ = endpoint_of(config_.target);
    endpoint_.ca_file = config_.ca_file;
    client_.emplace(endpoint_, std::chrono::seconds(config_.timeout));
  }

  void post(std::span<const Json> events, const std::stop_token& stop) const {
    api::Request request{.method = "POST",
                         .path = endpoint_.path,
                         .headers = {{"content-type", "application/json"}},
                         .body = body_of(events)};
    const std::string token = config_.token_file.empty() ? "" : api::read_token(config_.token_file);
    if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
    const api::Response response = client_->send(request, {}, stop);
    if (response.ok()) return;
    const std::string words = excerpt(response.body, endpoint_.path, token);
    throw Error(fmt::format("{} answered {}{}{}", endpoint_.origin(), response.status,
                            words.empty() ? "" : ": ", words));
  }

  std::string body_of(std::span<const Json> events) const {
    std::string list;
    for (const Json& event : events)
      list.append(list.empty() ? "" : ",").append(api::to_text(event));
    return fmt::format("{{\"consumer\":{},\"events\":[{}]}}\n", api::to_text(config_.name), list);
  }

  NotifyConfig config_;
  api::Endpoint endpoint_;
  std::optional<api::Client> client_;
};

}  // namespace

std::unique_ptr<Sink> webhook_sink(const NotifyConfig& config) {
  return std::make_unique<WebhookSink>(config);
}

}  // namespace leasehold::events
