#include "dataplane/runtime/kernel/ethtool.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "dataplane/runtime/kernel/failure.h"
#include "lease-db/descriptor.h"

namespace leasehold {
namespace {

// Returns 0 or an errno.
int ethtool(const std::string& interface, void* command) {
  const Descriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_data = static_cast<char*>(command);
  return ioctl(handle.get(), SIOCETHTOOL, &request) == 0 ? 0 : errno;
}

uint32_t read_flags(const std::string& interface) {
  ethtool_value flags = {.cmd = ETHTOOL_GFLAGS};
  ethtool(interface, &flags);
  return flags.data;
}

int write_flags(const std::string& interface, uint32_t value) {
  ethtool_value flags = {.cmd = ETHTOOL_SFLAGS, .data = value};
  return ethtool(interface, &flags);
}

}  // namespace

Channels read_channels(const std::string& interface) {
  ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
  ethtool(interface, &channels);
  return {channels.combined_count, channels.rx_count};
}

TagsInFrames::TagsInFrames(std::string interface)
    : interface_(std::move(interface)),
      was_stripping_((read_flags(interface_) & ETH_FLAG_RXVLAN) != 0) {
  if (!was_stripping_) return;
  if (const int error = write_flags(interface_, read_flags(interface_) & ~ETH_FLAG_RXVLAN)) {
    fail("cannot stop the device from stripping VLAN tags", error);
  }
}

TagsInFrames::~TagsInFrames() {
  if (was_stripping_) write_flags(interface_, read_flags(interface_) | ETH_FLAG_RXVLAN);
}

}  // namespace leasehold
