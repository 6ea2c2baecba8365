#pragma once

#include <rte_mbuf.h>

#include <memory>

#include "base/bytes.h"

namespace leasehold {

// Frame buffers.
class BufferPool {
 public:
  enum class Use : uint8_t {
    lent,    // to the handler, at a rate that needs a cache in front of the pool
    copied,  // to and from the kernel, whose system calls dwarf what a cache would save
    af_xdp,  // the same, with a page each: AF_XDP silently retires a buffer that straddles two
  };

  // `in_use` buffers can be out at once, besides those in bursts, backlogs and threads' caches.
  BufferPool(unsigned in_use, Use use);
  // In DPDK's hugepages, which a device can reach; on `numa_node` if that has enough of them.
  static BufferPool for_dma(unsigned in_use, int numa_node);

  rte_mempool* get() const { return pool_.get(); }
  // Those that are free now, and not kept for bursts, backlogs and caches.
  unsigned spare() const;

  // Null if no buffer is free, or large enough.
  rte_mbuf* copy(Bytes frame) const {
    if (frame.size() > RTE_MBUF_DEFAULT_DATAROOM) return nullptr;
    rte_mbuf* buffer = rte_pktmbuf_alloc(get());
    if (buffer == nullptr) return nullptr;
    buffer->pkt_len = buffer->data_len = frame.size();
    std::memcpy(rte_pktmbuf_mtod(buffer, void*), frame.data(), frame.size());
    return buffer;
  }

 private:
  explicit BufferPool(rte_mempool* pool) : pool_(pool, rte_mempool_free) {}

  std::unique_ptr<rte_mempool, decltype(&rte_mempool_free)> pool_;
};

inline Bytes bytes_of(const rte_mbuf* buffer) {
  return {rte_pktmbuf_mtod(buffer, const uint8_t*), buffer->data_len};
}

}  // namespace leasehold
