#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/http/access.h"
#include "control/http/client.h"
#include "control/services/events/sink.h"

namespace leasehold::services {
namespace {

constexpr size_t max_batch = 500;
constexpr size_t shown_body_bytes = 200;
constexpr size_t searched_body_bytes = 64 << 10;
constexpr size_t shortest_secret = 8;

http::HttpEndpoint endpoint_of(const config::WebhookSinkConfig& settings,
                               const server::WebhookUrls& urls) {
  if (settings.url_file.empty())
    return http::HttpEndpoint::parse(urls.reveal(settings.url)).value();
  if (auto endpoint = http::HttpEndpoint::parse(http::read_token(settings.url_file)))
    return *endpoint;
  throw Error(settings.url_file +
              ": this is not a URL; write one such as https://ipam.example/leases");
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
  WebhookSink(config::WebhookSinkConfig settings, SinkContext context)
      : settings_(std::move(settings)), context_(std::move(context)) {}

  size_t batch_limit() const override { return max_batch; }

  void deliver(std::span<const LeaseEvent> events, const std::stop_token& stop) override {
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
    endpoint_ = endpoint_of(settings_, context_.server.webhook_urls());
    endpoint_.ca_file = settings_.ca_file;
    client_.emplace(endpoint_, context_.timeout);
  }

  void post(std::span<const LeaseEvent> events, const std::stop_token& stop) const {
    http::HttpRequest request{.method = "POST",
                              .path = endpoint_.path,
                              .headers = {{"content-type", "application/json"}},
                              .body = body_of(events)};
    const std::string token =
        settings_.token_file.empty() ? "" : http::read_token(settings_.token_file);
    if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
    const http::HttpResponse response = client_->send(request, {}, stop);
    if (response.ok()) return;
    const std::string words = excerpt(response.body, endpoint_.path, token);
    throw Error(fmt::format("{} answered {}{}{}", endpoint_.origin(), response.status,
                            words.empty() ? "" : ": ", words));
  }

  std::string body_of(std::span<const LeaseEvent> events) const {
    std::string list;
    for (const LeaseEvent& event : events)
      list.append(list.empty() ? "" : ",").append(to_text(to_json(event)));
    return fmt::format("{{\"consumer\":{},\"events\":[{}]}}\n", to_text(context_.consumer), list);
  }

  const config::WebhookSinkConfig settings_;
  const SinkContext context_;
  http::HttpEndpoint endpoint_;
  std::optional<http::HttpClient> client_;
};

}  // namespace

std::unique_ptr<Sink> new_sink(const config::WebhookSinkConfig& settings,
                               const SinkContext& context) {
  return std::make_unique<WebhookSink>(settings, context);
}

}  // namespace leasehold::services
