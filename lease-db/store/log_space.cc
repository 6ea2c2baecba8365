#include "lease-db/store/log_space.h"

#include <algorithm>

#include "base/fault_point.h"
#include "lease-db/store/log_file.h"

namespace leasehold::db {
namespace {

constexpr uint64_t after_label = LogFile::block_bytes;

}  // namespace

void LogSpace::restart(uint64_t ring_bytes) {
  const std::scoped_lock lock(mutex_);
  ring_bytes_ = ring_bytes;
  taken_bytes_ = 0;
  next_ = after_label;
  records_.clear();
  runs_.clear();
}

void LogSpace::resize(uint64_t ring_bytes) {
  const std::scoped_lock lock(mutex_);
  ring_bytes_ = ring_bytes;
}

bool LogSpace::is_free(Run wanted) const {
  return wanted.end <= ring_bytes_ && std::ranges::none_of(runs_, [&](Run run) {
           return run.begin < wanted.end && wanted.begin < run.end;
         });
}

std::optional<uint64_t> LogSpace::take(uint64_t number, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (fault_point("log-reused-before-checkpoint")) {
    runs_.clear();
    records_.clear();
    taken_bytes_ = 0;
  }
  uint64_t past_all = after_label;
  for (const Run run : runs_) past_all = std::max(past_all, run.end);
  for (const uint64_t offset : {next_, after_label, past_all}) {
    if (!is_free({offset, offset + bytes})) continue;
    if (runs_.empty() || runs_.back().end != offset) runs_.push_back({offset, offset});
    next_ = runs_.back().end += bytes;
    records_.push_back({number, bytes});
    taken_bytes_ += bytes;
    return offset;
  }
  return std::nullopt;
}

void LogSpace::free_through(uint64_t number) {
  const std::scoped_lock lock(mutex_);
  for (; !records_.empty() && records_.front().number <= number; records_.pop_front()) {
    taken_bytes_ -= records_.front().bytes;
    runs_.front().begin += records_.front().bytes;
    if (runs_.front().begin == runs_.front().end) runs_.pop_front();
  }
}

bool LogSpace::is_filling() const {
  const std::scoped_lock lock(mutex_);
  return taken_bytes_ > ring_bytes_ / 8;
}

}  // namespace leasehold::db
