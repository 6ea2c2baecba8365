#include "dataplane/runtime/buffer_pool.h"

#include <fmt/core.h>
#include <linux/mman.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <sys/mman.h>

#include "dataplane/kernel/failure.h"
#include "dataplane/kernel/pci.h"
#include "dataplane/runtime/eal.h"

namespace leasehold {
namespace {

constexpr unsigned pool_header_size = RTE_CACHE_LINE_SIZE;
constexpr unsigned cache_size = 128;
constexpr unsigned in_bursts_and_backlogs = 384;
constexpr unsigned in_caches = 3 * cache_size;
constexpr size_t page_size = 4096, hugepage_size = 2 << 20;
// Odd, so that a burst's buffers share no cache set.
constexpr unsigned packed_stride = 37 * RTE_CACHE_LINE_SIZE;

// The buffer that was freed last is taken first. DPDK's default, a ring, would pass the whole pool
// through the processor's caches. Only a queue's one worker takes the stack's lock.
constexpr const char* mempool_driver = "stack";

unsigned spare_buffers(bool has_cache) {
  return in_bursts_and_backlogs + (has_cache ? in_caches : 0);
}

rte_mempool* create_empty(unsigned in_use, BufferPool::Use use) {
  const bool has_cache = use == BufferPool::Use::lent;
  const unsigned stride = use == BufferPool::Use::af_xdp ? page_size : packed_stride;
  return rte_mempool_create_empty(
      unique_dpdk_name("pool").c_str(), in_use + spare_buffers(has_cache),
      stride - pool_header_size, has_cache ? cache_size : 0, sizeof(rte_pktmbuf_pool_private),
      SOCKET_ID_ANY, RTE_MEMPOOL_F_NO_IOVA_CONTIG | RTE_MEMPOOL_F_NO_SPREAD);
}

void use_mempool_driver(rte_mempool* pool) {
  if (rte_mempool_set_ops_byname(pool, mempool_driver, nullptr) != 0)
    throw Error("DPDK's mempool driver is missing; install librte-mempool-stack23");
}

void* map(size_t size, int flags) {
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

// Null if there are too few, if one is too much, or if a PCI port may need them.
void* map_hugepages(size_t size) {
  if (size < hugepage_size || rte_eal_has_hugepages() != 0) return nullptr;
  void* memory = map(size, MAP_HUGETLB | MAP_HUGE_2MB);
  if (memory == MAP_FAILED) return nullptr;
  // A cgroup's limit would otherwise show only at the first touch, as SIGBUS.
  if (madvise(memory, size, MADV_POPULATE_WRITE) == 0) return memory;
  munmap(memory, size);
  return nullptr;
}

void* map_buffers(size_t size) {
  if (void* memory = map_hugepages(size)) return memory;
  void* memory = map(size, 0);
  if (memory == MAP_FAILED) fail("cannot allocate frame buffers", errno);
  madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

// In one piece, which AF_XDP needs, and outside DPDK's heap, which cannot grow.
void populate(rte_mempool* pool) {
  const size_t bytes = size_t{pool->size} * (pool->elt_size + pool_header_size);
  const size_t unit = bytes < hugepage_size ? page_size : hugepage_size;
  const size_t size = RTE_ALIGN_CEIL(bytes, unit);
  void* memory = map_buffers(size);
  const auto unmap = [](rte_mempool_memhdr* chunk, void*) { munmap(chunk->addr, chunk->len); };
  const int outcome = rte_mempool_populate_iova(pool, static_cast<char*>(memory), RTE_BAD_IOVA,
                                                size, unmap, nullptr);
  if (outcome >= 0) return;
  munmap(memory, size);
  fail("cannot allocate frame buffers", -outcome);
}

}  // namespace

BufferPool::BufferPool(unsigned in_use, Use use) : BufferPool(create_empty(in_use, use)) {
  if (!pool_) fail("cannot allocate frame buffers", rte_errno);
  use_mempool_driver(get());
  rte_pktmbuf_pool_init(get(), nullptr);
  populate(get());
  rte_mempool_obj_iter(get(), rte_pktmbuf_init, nullptr);
}

unsigned BufferPool::spare() const {
  const unsigned kept = spare_buffers(get()->cache_size != 0);
  return std::max(rte_mempool_avail_count(get()), kept) - kept;
}

BufferPool BufferPool::for_dma(unsigned in_use, int numa_node) {
  for (const int node : {numa_node, SOCKET_ID_ANY}) {
    rte_mempool* pool = rte_pktmbuf_pool_create_by_ops(
        unique_dpdk_name("pool").c_str(), in_use + spare_buffers(/*has_cache=*/true), cache_size, 0,
        RTE_MBUF_DEFAULT_BUF_SIZE, node, mempool_driver);
    if (pool != nullptr) return BufferPool(pool);
  }
  throw Error(fmt::format("there are too few hugepages for the frame buffers; {}", see_preflight));
}

}  // namespace leasehold
