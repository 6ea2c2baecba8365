#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace leasehold::test {

// How often each kind of event and fault came about.
using Tally = std::map<std::string, uint64_t, std::less<>>;

// Plays all that follows from one seed, and prints each step if `aloud`. A breach throws Error.
void play_story(uint64_t seed, bool aloud, Tally& tally);

}  // namespace leasehold::test
