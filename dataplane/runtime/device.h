#pragma once

#include <string>
#include <vector>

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
  void configure(uint16_t queues, bool interrupts = false);
  void add_pool(unsigned buffers, BufferPool::Use use) { pools_.emplace_back(buffers, use); }
  // Its pool has been added.
  void set_up_queue(uint16_t queue, uint16_t descriptors);
  void start(bool promiscuous);
  void close();

  // Configures it, and sets up all its queues alike.
  void set_up(uint16_t queues, uint16_t descriptors, unsigned buffers, BufferPool::Use use,
              bool interrupts = false);
  // The same for `devices` that do DMA and are driven as one, with rings and buffers on their NUMA
  // node. It may be done again after a failure or a reset, and then keeps its pools.
  void set_up_hardware(uint16_t queues, const rte_eth_conf& settings, unsigned devices);

  uint16_t id() const { return id_; }
  // What tells of a queue's frames, if it was configured with interrupts. Else negative.
  int interrupt_descriptor(uint16_t queue) const;
  const BufferPool& pool(uint16_t queue) const { return pools_[queue]; }

 private:
  uint16_t id_ = 0;
  rte_device* handle_ = nullptr;
  std::vector<BufferPool> pools_;
};

}  // namespace leasehold
