#include "dataplane/runtime/device.h"

#include <fmt/core.h>
#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_ethdev.h>

#include "dataplane/runtime/eal.h"
#include "lease-db/error.h"

namespace leasehold {
namespace {

void check(int outcome, std::string_view step) {
  const std::string complaint = take_dpdk_complaint();
  if (outcome >= 0) return;
  throw Error(fmt::format("DPDK cannot {}: {}", step,
                          complaint.empty() ? rte_strerror(-outcome) : complaint));
}

}  // namespace

void Device::attach_virtual(std::string_view driver, const std::string& arguments) {
  const std::string name = unique_dpdk_name(driver);
  take_dpdk_complaint();
  check(rte_eal_hotplug_add("vdev", name.c_str(), arguments.c_str()), "open the device");
  uint16_t id = 0;
  check(rte_eth_dev_get_port_by_name(name.c_str(), &id), "find the device");
  attach(id);
}

void Device::attach(uint16_t id) {
  rte_eth_dev_info info{};
  check(rte_eth_dev_info_get(id, &info), "query the device");
  id_ = id;
  handle_ = info.device;
}

void Device::configure(uint16_t queues) {
  const rte_eth_conf defaults{};
  check(rte_eth_dev_configure(id_, queues, queues, &defaults), "configure the device");
}

void Device::set_up_queue(uint16_t queue, uint16_t descriptors, unsigned buffers,
                          BufferPool::Stride stride) {
  rte_mempool* pool = pools_.emplace_back(buffers, stride).get();
  check(rte_eth_rx_queue_setup(id_, queue, descriptors, SOCKET_ID_ANY, nullptr, pool),
        "set up a receive queue");
  check(rte_eth_tx_queue_setup(id_, queue, descriptors, SOCKET_ID_ANY, nullptr),
        "set up a transmit queue");
}

// Starting imposes DPDK's idea of promiscuity on the interface, whatever it was before.
void Device::start(bool promiscuous) {
  if (promiscuous) rte_eth_promiscuous_enable(id_);
  check(rte_eth_dev_start(id_), "start the device");
}

void Device::open(uint16_t queues, uint16_t descriptors, unsigned buffers, bool promiscuous) {
  configure(queues);
  for (uint16_t queue = 0; queue < queues; ++queue)
    set_up_queue(queue, descriptors, buffers, BufferPool::Stride::packed);
  start(promiscuous);
}

void Device::open_hardware(uint16_t queues, const rte_eth_conf& settings,
                           uint16_t receive_descriptors, uint16_t transmit_descriptors) {
  take_dpdk_complaint();
  check(rte_eth_dev_configure(id_, queues, queues, &settings), "configure the device");
  check(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &receive_descriptors, &transmit_descriptors),
        "size the device's rings");
  const int node = rte_eth_dev_socket_id(id_);
  // Some drivers, such as vmxnet3, fill two rings of the given size for each receive queue.
  const unsigned buffers = 2 * receive_descriptors + transmit_descriptors;
  while (pools_.size() < queues) pools_.push_back(BufferPool::for_dma(buffers, node));
  for (uint16_t queue = 0; queue < queues; ++queue) {
    rte_mempool* pool = pools_[queue].get();
    check(rte_eth_rx_queue_setup(id_, queue, receive_descriptors, pool->socket_id, nullptr, pool),
          "set up a receive queue");
    check(rte_eth_tx_queue_setup(id_, queue, transmit_descriptors, pool->socket_id, nullptr),
          "set up a transmit queue");
  }
  start(/*promiscuous=*/false);
}

void Device::close() {
  if (handle_ == nullptr) return;
  rte_eth_dev_stop(id_);
  rte_eth_dev_close(id_);
  rte_dev_remove(handle_);
  handle_ = nullptr;
}

}  // namespace leasehold
