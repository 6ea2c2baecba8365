#pragma once

#include <cstdint>
#include <mutex>

namespace leasehold::http {

// Bounds the memory of all connections' requests together. Large bodies share one allowance, and
// are handled one at a time, since each may take many times its size once it is parsed. Small
// requests pass freely, so that an upload never keeps anyone from the server's status.
class BodyBudget {
 public:
  static constexpr uint64_t small_bytes = 16 << 10;

  explicit BodyBudget(uint64_t bytes) : free_bytes_(bytes) {}

  // One request's share.
  class Claim {
   public:
    explicit Claim(BodyBudget& budget) : budget_(budget) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Throws HttpError if the others have left too little.
    void grow_to(uint64_t bytes);
    // Waits until no other large request is being handled. A small one does not wait.
    std::unique_lock<std::mutex> take_turn();

   private:
    BodyBudget& budget_;
    uint64_t bytes_ = 0;
  };

 private:
  std::mutex counting_;
  uint64_t free_bytes_;
  std::mutex handling_;
};

}  // namespace leasehold::http
