#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace leasehold {

// The use of DPDK's environment, which starts once and then lasts as long as the process.
class Eal {
 public:
  using Log = std::function<void(std::string_view)>;

  // Messages go to `log` while this lives.
  explicit Eal(Log log);
  Eal(const Eal&) = delete;
  Eal& operator=(const Eal&) = delete;
  ~Eal();
};

// The first message since the last call. It tells why a driver failed, which its errno does not.
std::string take_dpdk_complaint();

// DPDK wants a name for each device, pool and ring.
std::string unique_dpdk_name(std::string_view prefix);

}  // namespace leasehold
