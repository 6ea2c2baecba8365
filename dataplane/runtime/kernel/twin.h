#pragma once

#include "dataplane/runtime/port_spec.h"
#include "lease-db/descriptor.h"
#include "lease-db/mac.h"

namespace leasehold {

// The TAP interface through which the kernel shares a wire that Leasehold owns. It goes with the
// process, and takes its VLANs and addresses along.
class Twin {
 public:
  // Without a `mac`, it makes up one that survives a restart.
  Twin(const PortSpec& spec, Mac mac);

  const std::string& name() const { return name_; }
  void set_carrier(bool present) const;

  // Neither call blocks, and any thread may give.
  bool give(Bytes frame) const;
  // The size of the frame that the kernel sent; 0 if there is none.
  size_t take(std::span<uint8_t> room) const;

 private:
  std::string name_;
  Descriptor tap_;
};

// Throws Error unless this process could create a TAP interface of this name.
void require_free_tap_name(const std::string& name);

}  // namespace leasehold
