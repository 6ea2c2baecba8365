#pragma once

#include <string>

namespace leasehold {

struct Channels {
  unsigned combined = 0;
  unsigned receive_only = 0;
};

// All zero for a device that does not tell.
Channels read_channels(const std::string& interface);

// While this lives, the device leaves VLAN tags in the frames, where XDP can see them.
class TagsInFrames {
 public:
  // Throws Error if the device insists on stripping them.
  explicit TagsInFrames(std::string interface);
  TagsInFrames(const TagsInFrames&) = delete;
  TagsInFrames& operator=(const TagsInFrames&) = delete;
  ~TagsInFrames();

 private:
  std::string interface_;
  bool was_stripping_;
};

}  // namespace leasehold
