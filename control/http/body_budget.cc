#include "control/http/body_budget.h"

#include "control/http/message.h"

namespace leasehold::http {

BodyBudget::Claim::~Claim() {
  const std::scoped_lock lock(budget_.counting_);
  budget_.free_bytes_ += bytes_;
}

void BodyBudget::Claim::grow_to(uint64_t bytes) {
  if (bytes <= small_bytes || bytes <= bytes_) return;
  const std::scoped_lock lock(budget_.counting_);
  if (bytes - bytes_ > budget_.free_bytes_)
    throw HttpError(503, "the API is busy: other large requests fill its memory; try again");
  budget_.free_bytes_ -= bytes - bytes_;
  bytes_ = bytes;
}

std::unique_lock<std::mutex> BodyBudget::Claim::take_turn() {
  if (bytes_ == 0) return {};
  return std::unique_lock(budget_.handling_);
}

}  // namespace leasehold::http
