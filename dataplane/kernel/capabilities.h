#pragma once

#include <cstdint>

// Linux keeps capabilities for each thread, and these calls concern only the caller's. They are
// safe in a signal handler. Those that return a bool set errno.

namespace leasehold {

using Capabilities = uint64_t;

constexpr Capabilities capability(int number) { return Capabilities{1} << number; }

// Gives up all others for good. Those of `kept` that the thread has are then in effect.
bool keep_only(Capabilities kept);

// Puts into effect those of `wanted` that the thread still may.
bool put_into_effect(Capabilities wanted);

// While this lives, the thread acts without these. It keeps a library from changing what it should
// leave alone.
class WithoutCapabilities {
 public:
  explicit WithoutCapabilities(Capabilities suspended);
  WithoutCapabilities(const WithoutCapabilities&) = delete;
  ~WithoutCapabilities() { put_into_effect(suspended_); }

 private:
  Capabilities suspended_;
};

// No program that this thread runs gains a privilege: not by being root, set-user-ID or setcap.
bool forbid_new_privileges();

}  // namespace leasehold
