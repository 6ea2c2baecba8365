#include <fmt/core.h>
#include <malloc.h>

#include <charconv>
#include <span>

#include "control/sys/log.h"
#include "tests/simulator/scenario.h"

namespace {

constexpr int wrong_usage = 2;

uint64_t seed_in(std::string_view word) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), seed);
  return end == word.end() ? seed : 0;
}

int play(uint64_t first, uint64_t last, bool aloud) {
  leasehold::test::Tally tally;
  uint64_t failed = 0;
  for (uint64_t seed = first; seed <= last; ++seed) {
    try {
      leasehold::test::play_story(seed, aloud, tally);
    } catch (const std::exception& breach) {
      fmt::print("seed {} failed at {}\n", seed, breach.what());
      ++failed;
    }
  }
  for (const auto& [what, times] : tally) fmt::print("{:12} {}\n", times, what);
  fmt::print("{} seeds, {} failed\n", last - first + 1, failed);
  return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span words(argv + 1, argc - 1);
  const uint64_t first = words.empty() ? 0 : seed_in(words.front());
  const uint64_t last = words.empty() ? 0 : seed_in(words.back());
  if (words.size() > 2 || first == 0 || last < first) {
    std::fputs(
        "usage: simulator FIRST LAST   plays these seeds, which start at 1\n"
        "       simulator SEED         plays one, and prints its steps\n",
        stderr);
    return wrong_usage;
  }
  leasehold::log::set_level("error");
  // Each restart would otherwise fault its lease tables in afresh.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return play(first, last, words.size() == 1);
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return EXIT_FAILURE;
}
