#pragma once

#include <future>
#include <utility>

#include "control/config/parse.h"

namespace leasehold {

// Parses a configuration on a thread of its own, for one user at a time.
class EarlyParse {
 public:
  EarlyParse(std::string text, std::string file_name)
      : running_(std::async(std::launch::async, parse_config, std::move(text), std::move(file_name),
                            nullptr)) {}

  // Both wait for the result. It can be taken once, and peeked at before that.
  const ParsedConfig& peek() { return result().value(); }
  std::optional<ParsedConfig> take() { return std::exchange(result(), std::nullopt); }

 private:
  std::optional<ParsedConfig>& result() {
    if (running_.valid()) result_ = running_.get();
    return result_;
  }

  std::future<ParsedConfig> running_;
  std::optional<ParsedConfig> result_;
};

}  // namespace leasehold
