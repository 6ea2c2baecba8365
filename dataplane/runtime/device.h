#pragma once

#include <string>

#include "dataplane/runtime/buffer_pool.h"

struct rte_device;
struct rte_eth_conf;

namespace leasehold {

// A DPDK Ethernet device, with a pool of buffers for each pair of queues. To open one: attach it,
// configure it, set up each queue, start it. Each step throws Error.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() { close(); }

  void attach_virtual(std::string_view driver, const std::string& arguments);
  void attach(uint16_t id);
  void configure(uint16_t queues);
  void set_up_queue(uint16_t queue, uint16_t descriptors, unsigned buffers,
                    BufferPool::Stride stride);
  void start(bool promiscuous);
  void close();

  // Configures it, sets up all its queues alike, and starts it.
  void open(uint16_t queues, uint16_t descriptors, unsigned buffers, bool promiscuous);
  // The same for a device that does DMA, with rings and buffers on its NUMA node. It may be tried
  // again after a failure.
  void open_hardware(uint16_t queues, const rte_eth_conf& settings, uint16_t receive_descriptors,
                     uint16_t transmit_descriptors);

  uint16_t id() const { return id_; }
  const BufferPool& pool(uint16_t queue) const { return pools_[queue]; }

 private:
  uint16_t id_ = 0;
  rte_device* handle_ = nullptr;
  std::vector<BufferPool> pools_;
};

}  // namespace leasehold
