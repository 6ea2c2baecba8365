#include "dataplane/runtime/buffer_pool.h"

#include <rte_errno.h>
#include <sys/mman.h>

#include "dataplane/runtime/eal.h"
#include "dataplane/runtime/kernel/failure.h"

namespace leasehold {
namespace {

// One page each: AF_XDP silently retires a buffer that straddles two.
constexpr unsigned buffer_size = 4096;
constexpr unsigned pool_header_size = RTE_CACHE_LINE_SIZE;
constexpr unsigned cache_size = 128;
constexpr unsigned spare_buffers = 4 * cache_size;

rte_mempool* create_empty(unsigned buffers) {
  return rte_mempool_create_empty(unique_dpdk_name("pool").c_str(), buffers,
                                  buffer_size - pool_header_size, cache_size,
                                  sizeof(rte_pktmbuf_pool_private), SOCKET_ID_ANY,
                                  RTE_MEMPOOL_F_NO_IOVA_CONTIG | RTE_MEMPOOL_F_NO_SPREAD);
}

// In one piece, which AF_XDP needs, and outside DPDK's heap, which cannot grow.
void populate(rte_mempool* pool) {
  const size_t size = size_t{pool->size} * buffer_size;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot allocate frame buffers", errno);
  madvise(memory, size, MADV_HUGEPAGE);
  const auto unmap = [](rte_mempool_memhdr* chunk, void*) { munmap(chunk->addr, chunk->len); };
  const int outcome = rte_mempool_populate_iova(pool, static_cast<char*>(memory), RTE_BAD_IOVA,
                                                size, unmap, nullptr);
  if (outcome >= 0) return;
  munmap(memory, size);
  fail("cannot allocate frame buffers", -outcome);
}

}  // namespace

BufferPool::BufferPool(unsigned in_use)
    : pool_(create_empty(in_use + spare_buffers), rte_mempool_free) {
  if (!pool_) fail("cannot allocate frame buffers", rte_errno);
  rte_pktmbuf_pool_init(get(), nullptr);
  populate(get());
  rte_mempool_obj_iter(get(), rte_pktmbuf_init, nullptr);
}

}  // namespace leasehold
