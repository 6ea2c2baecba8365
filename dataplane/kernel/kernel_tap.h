#pragma once

#include <optional>

#include "base/address.h"
#include "base/descriptor.h"
#include "dataplane/ports/port_spec.h"

namespace leasehold {

// The TAP interface through which the kernel shares a wire that Leasehold owns. It goes with the
// process, and takes its VLANs and addresses along.
class KernelTap {
 public:
  // Without a `mac`, it makes up one that survives a restart.
  KernelTap(const PortSpec& spec, Mac mac);

  // Its name now. None once it is deleted, or in another namespace.
  std::optional<std::string> name() const;
  int descriptor() const { return tap_.get(); }
  void set_carrier(bool present) const;
  // Broadcasts a frame on each of its VLANs, from which switches learn where its MAC is now.
  void announce() const;

  // Neither call blocks, and any thread may give.
  bool give(Bytes frame) const;
  // The size of the frame that the kernel sent; 0 if there is none.
  size_t take(std::span<uint8_t> room) const;

 private:
  Descriptor tap_;
  unsigned index_ = 0;
};

// False once the interface behind a TAP's descriptor is deleted.
bool is_tap_attached(int descriptor);

// Throws Error unless this process could create a TAP interface of this name.
void require_free_tap_name(const std::string& name);

}  // namespace leasehold
