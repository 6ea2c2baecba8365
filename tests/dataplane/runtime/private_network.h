#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"

namespace leasehold {

inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// Runs each test in a new network namespace, where the veth pair `server` and `client` is up.
class PrivateNetwork : public testing::Test {
 protected:
  void SetUp() override {
    if (unshare(CLONE_NEWNET) != 0) GTEST_SKIP() << "making a network namespace needs root";
    ip("link add server type veth peer name client");
    ip("link set server up");
    ip("link set client up");
  }

  void TearDown() override { setns(home_.get(), CLONE_NEWNET); }

  static void ip(const std::string& arguments) {
    ASSERT_EQ(std::system(("ip " + arguments).c_str()), 0) << arguments;
  }

 private:
  Descriptor home_{open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)};
};

}  // namespace leasehold
