#include "control/api/monitoring/prometheus_writer.h"

#include <fmt/format.h>

#include "control/server/commit/histogram.h"

namespace leasehold::api {
namespace {

void append_escaped(std::string& text, std::string_view label_value) {
  for (const char letter : label_value) {
    if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
}

std::string in_seconds(int64_t us) { return fmt::to_string(static_cast<double>(us) / 1e6); }

}  // namespace

PrometheusWriter& PrometheusWriter::counter(std::string_view name, std::string_view help) {
  return begin(name, "counter", help);
}

PrometheusWriter& PrometheusWriter::gauge(std::string_view name, std::string_view help) {
  return begin(name, "gauge", help);
}

void PrometheusWriter::sample(uint64_t value, Labels labels) {
  line("", labels, std::to_string(value));
}

void PrometheusWriter::sample_infinity() { line("", {}, "+Inf"); }

void PrometheusWriter::histogram(std::string_view name, std::string_view help,
                                 const server::Histogram& durations) {
  constexpr auto& bounds_us = server::Histogram::upper_bounds_us;
  begin(name, "histogram", help);
  uint64_t so_far = 0;
  for (size_t bucket = 0; bucket <= bounds_us.size(); ++bucket) {
    so_far += durations.count(bucket);
    const std::string bound = bucket < bounds_us.size() ? in_seconds(bounds_us[bucket]) : "+Inf";
    line("_bucket", {{"le", bound}}, std::to_string(so_far));
  }
  line("_sum", {}, in_seconds(durations.sum_us()));
  line("_count", {}, std::to_string(so_far));
}

PrometheusWriter& PrometheusWriter::begin(std::string_view name, std::string_view type,
                                          std::string_view help) {
  name_ = fmt::format("leasehold_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
  return *this;
}

void PrometheusWriter::line(std::string_view suffix, Labels labels, std::string_view value) {
  text_.append(name_).append(suffix);
  char separator = '{';
  for (const auto& [name, text] : labels) {
    text_.append(1, separator).append(name).append("=\"");
    append_escaped(text_, text);
    text_ += '"';
    separator = ',';
  }
  text_.append(labels.size() != 0 ? "} " : " ").append(value) += '\n';
}

}  // namespace leasehold::api
