#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace leasehold::server {
class Histogram;
}  // namespace leasehold::server

namespace leasehold::api {

// Writes Prometheus's text format, version 0.0.4. Each name gets the prefix leasehold_.
class PrometheusWriter {
 public:
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // Each begins a metric, to which the samples that follow belong.
  PrometheusWriter& counter(std::string_view name, std::string_view help);
  PrometheusWriter& gauge(std::string_view name, std::string_view help);
  void sample(uint64_t value, Labels labels = {});
  void sample_infinity();

  void histogram(std::string_view name, std::string_view help, const server::Histogram& durations);

  std::string take() { return std::move(text_); }

 private:
  PrometheusWriter& begin(std::string_view name, std::string_view type, std::string_view help);
  void line(std::string_view suffix, Labels labels, std::string_view value);

  std::string name_;
  std::string text_;
};

}  // namespace leasehold::api
