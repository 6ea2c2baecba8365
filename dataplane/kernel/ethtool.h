#pragma once

#include <string>

namespace leasehold {

// The remedy for whatever keeps an af-xdp port from opening.
inline constexpr char without_xdp[] = R"(driver = "af-packet" does without XDP)";

// The receive queues that DPDK's AF_XDP driver must bind, since DHCP may hash to any. Throws Error
// if it cannot bind them all.
unsigned count_xdp_queues(const std::string& interface);

// While this lives, the device leaves VLAN tags in the frames, where XDP can see them.
class TagsInFrames {
 public:
  // Throws as restore() does.
  explicit TagsInFrames(unsigned interface) : interface_(interface) { restore(); }
  TagsInFrames(const TagsInFrames&) = delete;
  TagsInFrames& operator=(const TagsInFrames&) = delete;
  ~TagsInFrames();

  // False once somebody has turned stripping on again.
  bool holds() const;
  // Throws Error if the device insists on stripping them.
  void restore();

 private:
  unsigned interface_;  // by index, since it may be renamed
  bool was_stripping_ = false;
};

}  // namespace leasehold
