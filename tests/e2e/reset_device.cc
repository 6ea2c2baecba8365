// Preloaded into the server, this plays a virtual function whose physical function resets.
//
// Once /run/reset has PCI addresses, each device raises the event that DPDK's drivers raise. Its
// reset then fails for as long as /run/hold-reset exists, and its start for as long as
// /run/hold-start does.

#include <dlfcn.h>
#include <rte_ethdev.h>

#include <filesystem>
#include <fstream>

namespace {

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

// These two calls are for drivers, and Debian ships no header for them.
void raise_reset(const std::string& address) {
  void* device = next<void*(const char*)>("rte_eth_dev_allocated")(address.c_str());
  next<int(void*, rte_eth_event_type, void*)>("rte_eth_dev_callback_process")(
      device, RTE_ETH_EVENT_INTR_RESET, nullptr);
}

}  // namespace

// The server calls this four times a second.
extern "C" int rte_eth_link_get_nowait(uint16_t port_id, rte_eth_link* link) {
  std::ifstream addresses("/run/reset");
  if (addresses.peek() != EOF && std::filesystem::remove("/run/reset")) {
    for (std::string address; addresses >> address;) raise_reset(address);
  }
  return next<decltype(rte_eth_link_get_nowait)>("rte_eth_link_get_nowait")(port_id, link);
}

extern "C" int rte_eth_dev_reset(uint16_t port_id) {
  if (!std::filesystem::exists("/run/hold-reset"))
    return next<decltype(rte_eth_dev_reset)>("rte_eth_dev_reset")(port_id);
  next<decltype(rte_eth_dev_stop)>("rte_eth_dev_stop")(port_id);
  return -EAGAIN;
}

extern "C" int rte_eth_dev_start(uint16_t port_id) {
  if (std::filesystem::exists("/run/hold-start")) return -EIO;
  return next<decltype(rte_eth_dev_start)>("rte_eth_dev_start")(port_id);
}
