#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "control/api/client.h"
#include "control/api/token.h"
#include "control/events/sink.h"

namespace leasehold::events {
namespace {

constexpr size_t max_batch = 500;
constexpr size_t shown_body_bytes = 200;

class WebhookSink final : public Sink {
 public:
  explicit WebhookSink(NotifyConfig config) : config_(std::move(config)) {}

  size_t batch_limit() const override { return max_batch; }

  void deliver(std::span<const Json> events, const std::stop_token& stop) override {
    try {
      if (!client_) open();
      post(events, stop);
    } catch (const Error&) {
      client_.reset();  // so the next try reads a renewed ca-file
      throw;
    }
  }

 private:
  void open() {
    endpoint_ = api::Endpoint::parse(config_.target).value();
    endpoint_.ca_file = config_.ca_file;
    client_.emplace(endpoint_, std::chrono::seconds(config_.timeout));
  }

  void post(std::span<const Json> events, const std::stop_token& stop) const {
    api::Request request{.method = "POST",
                         .path = endpoint_.path,
                         .headers = {{"content-type", "application/json"}},
                         .body = body_of(events)};
    if (!config_.token_file.empty())
      request.headers["authorization"] = "Bearer " + api::read_token(config_.token_file);
    const api::Response response = client_->send(request, {}, stop);
    if (response.ok()) return;
    const std::string_view words = std::string_view(response.body).substr(0, shown_body_bytes);
    throw Error(fmt::format("{} answered {}{}{}", endpoint_.origin(), response.status,
                            words.empty() ? "" : ": ", to_printable(bytes_of(words))));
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
