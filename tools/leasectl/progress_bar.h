#pragma once

#include <string>

namespace leasehold::leasectl {

// One line on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::string_view activity, double fraction);

 private:
  bool is_visible_;
  std::string activity_;
  int percent_ = -1;
};

}  // namespace leasehold::leasectl
