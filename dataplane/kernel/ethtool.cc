#include "dataplane/kernel/ethtool.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "base/descriptor.h"
#include "dataplane/kernel/failure.h"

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

// Empty if it has gone.
std::string name_of(unsigned index) {
  std::array<char, IFNAMSIZ> name{};
  if_indextoname(index, name.data());
  return name.data();
}

uint32_t read_flags(unsigned interface) {
  ethtool_value flags = {.cmd = ETHTOOL_GFLAGS};
  ethtool(name_of(interface), &flags);
  return flags.data;
}

int write_flags(unsigned interface, uint32_t value) {
  ethtool_value flags = {.cmd = ETHTOOL_SFLAGS, .data = value};
  return ethtool(name_of(interface), &flags);
}

}  // namespace

// A device that does not tell has one.
unsigned count_xdp_queues(const std::string& interface) {
  ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS};
  ethtool(interface, &channels);
  const unsigned bindable = std::max(channels.combined_count, 1U);
  if (channels.combined_count + channels.rx_count > bindable) {
    throw Error("the device has receive-only queues, which DPDK cannot bind");
  }
  return bindable;
}

TagsInFrames::~TagsInFrames() {
  if (was_stripping_) write_flags(interface_, read_flags(interface_) | ETH_FLAG_RXVLAN);
}

bool TagsInFrames::holds() const { return (read_flags(interface_) & ETH_FLAG_RXVLAN) == 0; }

void TagsInFrames::restore() {
  if (holds()) return;
  const int error = write_flags(interface_, read_flags(interface_) & ~ETH_FLAG_RXVLAN);
  // A driver may accept the change and ignore it.
  if (!holds())
    fail("cannot stop the device from stripping VLAN tags", error != 0 ? error : ENOTSUP);
  was_stripping_ = true;
}

}  // namespace leasehold
