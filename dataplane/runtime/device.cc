#include "dataplane/runtime/device.h"

#include <rte_dev.h>
#include <rte_ethdev.h>

#include "dataplane/ports/sizing.h"
#include "dataplane/runtime/eal.h"

namespace leasehold {

void Device::attach_virtual(std::string_view driver, const std::string& arguments) {
  const std::string name = unique_dpdk_name(driver);
  take_dpdk_complaint();
  check_dpdk(rte_eal_hotplug_add("vdev", name.c_str(), arguments.c_str()), "open the device");
  uint16_t id = 0;
  check_dpdk(rte_eth_dev_get_port_by_name(name.c_str(), &id), "find the device");
  attach(id);
}

void Device::attach(uint16_t id) {
  rte_eth_dev_info info{};
  check_dpdk(rte_eth_dev_info_get(id, &info), "query the device");
  id_ = id;
  handle_ = info.device;
}

void Device::configure(uint16_t queues, bool interrupts) {
  rte_eth_conf settings{};
  settings.intr_conf.rxq = interrupts ? 1 : 0;
  check_dpdk(rte_eth_dev_configure(id_, queues, queues, &settings), "configure the device");
}

void Device::set_up_queue(uint16_t queue, uint16_t descriptors) {
  check_dpdk(
      rte_eth_rx_queue_setup(id_, queue, descriptors, SOCKET_ID_ANY, nullptr, pool(queue).get()),
      "set up a receive queue");
  check_dpdk(rte_eth_tx_queue_setup(id_, queue, descriptors, SOCKET_ID_ANY, nullptr),
             "set up a transmit queue");
}

// Starting imposes DPDK's idea of promiscuity on the interface, whatever it was before.
void Device::start(bool promiscuous) {
  if (promiscuous) rte_eth_promiscuous_enable(id_);
  check_dpdk(rte_eth_dev_start(id_), "start the device");
}

void Device::set_up(uint16_t queues, uint16_t descriptors, unsigned buffers, BufferPool::Use use,
                    bool interrupts) {
  configure(queues, interrupts);
  for (uint16_t queue = 0; queue < queues; ++queue) {
    add_pool(buffers, use);
    set_up_queue(queue, descriptors);
  }
}

void Device::set_up_hardware(uint16_t queues, const rte_eth_conf& settings, unsigned devices) {
  take_dpdk_complaint();
  check_dpdk(rte_eth_dev_configure(id_, queues, queues, &settings), "configure the device");
  uint16_t receive_descriptors = pci_receive_descriptors;
  uint16_t transmit_descriptors = pci_transmit_descriptors;
  check_dpdk(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &receive_descriptors, &transmit_descriptors),
             "size the device's rings");
  const int node = rte_eth_dev_socket_id(id_);
  // Some drivers, such as vmxnet3, fill two rings of the given size for each receive queue.
  const unsigned buffers = devices * (2 * receive_descriptors + transmit_descriptors);
  while (pools_.size() < queues) pools_.push_back(BufferPool::for_dma(buffers, node));
  for (uint16_t queue = 0; queue < queues; ++queue) {
    rte_mempool* pool = pools_[queue].get();
    check_dpdk(
        rte_eth_rx_queue_setup(id_, queue, receive_descriptors, pool->socket_id, nullptr, pool),
        "set up a receive queue");
    check_dpdk(rte_eth_tx_queue_setup(id_, queue, transmit_descriptors, pool->socket_id, nullptr),
               "set up a transmit queue");
  }
}

int Device::interrupt_descriptor(uint16_t queue) const {
  return rte_eth_dev_rx_intr_ctl_q_get_fd(id_, queue);
}

void Device::close() {
  if (handle_ == nullptr) return;
  rte_eth_dev_stop(id_);
  rte_eth_dev_close(id_);
  rte_dev_remove(handle_);
  handle_ = nullptr;
}

}  // namespace leasehold
