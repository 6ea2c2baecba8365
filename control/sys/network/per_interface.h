#pragma once

#include <algorithm>
#include <map>

#include "base/error.h"
#include "dataplane/snapshot/network.h"

namespace leasehold::sys {

// Keeps one set of sockets for each served interface, as interfaces come and go.
template <class Sockets>
class PerInterface {
 public:
  // Calls `open` for each interface that has none yet. If it throws Error for one, the rest are
  // still opened; then this throws, and the next call tries again.
  template <class Opener>
  void follow(const Network& network, Opener open) {
    std::erase_if(by_kernel_index_, [&](const auto& entry) {
      return std::ranges::count(network.interfaces, entry.first, &Interface::kernel_index) == 0;
    });
    std::string first_failure;
    for (const Interface& interface : network.interfaces) {
      if (by_kernel_index_.contains(interface.kernel_index)) continue;
      try {
        by_kernel_index_.emplace(interface.kernel_index, open(interface));
      } catch (const Error& error) {
        if (first_failure.empty()) first_failure = error.what();
      }
    }
    if (!first_failure.empty()) throw Error(first_failure);
  }

 private:
  std::map<unsigned, Sockets> by_kernel_index_;
};

}  // namespace leasehold::sys
