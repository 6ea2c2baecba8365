#pragma once

#include <array>
#include <bit>

#include "base/bytes.h"

// Vector code is written once, in the compiler's own vector types. vectorised() compiles it a
// second time for AVX2, and chooses at run time.

#if defined(__x86_64__) && !defined(LEASEHOLD_PORTABLE)
#define LEASEHOLD_AVX2 1
#else
#define LEASEHOLD_AVX2 0
#endif

namespace leasehold {

inline constexpr size_t vector_size = 32;

using Vector = uint32_t __attribute__((vector_size(vector_size)));

// A Vector at any address. None is ever passed by value, since the ABI of that depends on AVX.
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Vector lanes;
};

inline const Unaligned& vector_at(const uint8_t* at) {
  return *reinterpret_cast<const Unaligned*>(at);
}
inline Unaligned& vector_at(uint8_t* at) { return *reinterpret_cast<Unaligned*>(at); }

inline bool is_zero(const Vector& lanes) {
  using Words = uint64_t __attribute__((vector_size(vector_size)));
  const auto words = reinterpret_cast<Words>(lanes);
  const auto half =
      __builtin_shufflevector(words, words, 0, 1) | __builtin_shufflevector(words, words, 2, 3);
  return (half[0] | half[1]) == 0;
}

// The mask that keeps the last `count` of `width` bytes. Vectors are read so that they end where a
// value does: a frame has its headers before any value, but may have nothing behind it.
template <size_t width>
const uint8_t* mask_of_last(size_t count) {
  alignas(64) static constexpr auto zeros_then_ones = [] {
    std::array<uint8_t, 2 * width> bytes{};
    for (size_t i = width; i < bytes.size(); ++i) bytes[i] = 0xff;
    return bytes;
  }();
  return &zeros_then_ones[count];
}

// Bytes are *padded* if zeros follow them up to a whole vector, and to some least length. What most
// of them fit in then takes no loop, whose end would be mispredicted.
constexpr size_t padded_size(size_t size, size_t least) {
  return size <= least ? least : (size + vector_size - 1) / vector_size * vector_size;
}

[[gnu::always_inline]] inline void copy_padded(uint8_t* to, Bytes bytes, size_t least) {
  const auto copy = [&](size_t at) {
    vector_at(to + at).lanes = vector_at(bytes.data() + at).lanes;
  };
#pragma GCC unroll 16
  for (size_t at = 0; at < least; at += vector_size) copy(at);
  for (size_t at = least; at < bytes.size(); at += vector_size) [[unlikely]]
    copy(at);
}

// vectorised(loop) runs it with all that it calls inlined, but for what is marked noinline.

#if LEASEHOLD_AVX2

// With the instructions that came with it. Until it is set, the portable code runs.
inline const bool has_avx2 = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("movbe");
}();

template <class Loop>
[[gnu::flatten, gnu::noinline, gnu::target("avx2,bmi,bmi2,movbe")]] auto run_with_avx2(
    const Loop& loop) {
  return loop();
}

template <class Loop>
[[gnu::noinline]] auto run_without_avx2(const Loop& loop) {
  return loop();
}

template <class Loop>
auto vectorised(const Loop& loop) {
  return has_avx2 ? run_with_avx2(loop) : run_without_avx2(loop);
}

#else

template <class Loop>
[[gnu::flatten, gnu::noinline]] auto vectorised(const Loop& loop) {
  return loop();
}

#endif

}  // namespace leasehold
