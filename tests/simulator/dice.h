#pragma once

#include <array>
#include <random>

namespace leasehold::test {

// The same numbers from a seed with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  unsigned below(size_t bound) { return static_cast<unsigned>(engine_() % bound); }
  bool one_in(unsigned times) { return below(times) == 0; }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class T, size_t size>
  T among(const std::array<T, size>& choices) {
    return choices[below(size)];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace leasehold::test
