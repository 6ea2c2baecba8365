#include "tools/leasectl/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace leasehold::leasectl {
namespace {

constexpr const char* wipe_line = "\r\x1b[K";
constexpr int width = 25;

}  // namespace

ProgressBar::ProgressBar() : is_visible_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (percent_ >= 0) std::fputs(wipe_line, stderr);
}

void ProgressBar::show(std::string_view activity, double fraction) {
  const int percent = std::clamp(static_cast<int>(fraction * 100), 0, 100);
  if (!is_visible_ || (percent == percent_ && activity == activity_)) return;
  percent_ = percent;
  activity_ = activity;
  const std::string bar(static_cast<size_t>(percent * width / 100), '#');
  fmt::print(stderr, "{}[{:<{}}] {:3}% {}", wipe_line, bar, width, percent, activity);
}

}  // namespace leasehold::leasectl
