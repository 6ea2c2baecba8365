#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "tools/leasestorm/memif_channel.h"
#include "tools/leasestorm/port.h"
#include "tools/leasestorm/system.h"

namespace leasehold::storm {
namespace {

using namespace std::chrono_literals;

constexpr uint8_t log2_slots = 14;  // The most that DPDK takes.
constexpr uint16_t slot_count = 1 << log2_slots;
constexpr size_t cache_line = 64;
// An odd number of cache lines, so that the buffers spread over all sets of the cache.
constexpr uint32_t request_stride = 11 * cache_line, reply_stride = 25 * cache_line;
static_assert(request_stride >= max_request_size);

// DPDK reads `polled` without a fence, so it may miss that we have just gone to sleep.
constexpr Time longest_sleep = 1ms;

struct Slot {
  uint16_t flags;
  uint16_t region;
  uint32_t length;
  uint32_t offset;
  uint32_t metadata;
};

// Either way, the client moves the head to pass buffers on, and the server the tail to return them.
struct Ring {
  alignas(cache_line) uint32_t cookie = 0x3e31f20;
  std::atomic<uint16_t> polled = 1;  // The receiver needs no bell.
  std::atomic<uint16_t> head;
  alignas(cache_line) std::atomic<uint16_t> tail;
  alignas(cache_line) Slot slots[slot_count];

  Slot& operator[](uint16_t number) { return slots[number % slot_count]; }
};

struct Region {
  Ring requests;
  Ring replies;
  uint8_t request_buffers[slot_count][request_stride];
  uint8_t reply_buffers[slot_count][reply_stride];
};

Descriptor create_memory() {
  Descriptor memory(memfd_create("leasestorm", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  require(memory && ftruncate(memory.get(), sizeof(Region)) == 0 &&
              fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0,
          "cannot allocate the memif rings");
  return memory;
}

Descriptor create_bell() {
  Descriptor bell(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  require(bool(bell), "cannot create an eventfd");
  return bell;
}

// Frames are written and read where the server finds and leaves them, with no copy on this side.
class MemifPort final : public Port {
 public:
  explicit MemifPort(const std::string& path) : channel_(path) {
    using enum MemifChannel::Direction;
    channel_.add_region(memory_, sizeof(Region));
    channel_.add_ring(to_server, offsetof(Region, requests), log2_slots, servers_bell_);
    channel_.add_ring(from_server, offsetof(Region, replies), log2_slots, bell_);
    channel_.start();
    for (uint32_t i = 0; i < slot_count; ++i) {
      region_.requests[i].offset = offsetof(Region, request_buffers) + size_t{i} * request_stride;
      region_.replies[i].offset = offsetof(Region, reply_buffers) + size_t{i} * reply_stride;
    }
    offer_reply_buffers();
  }

  Mac mac() const override { return {{2, 0, 0, 0, 0, 1}}; }

  FrameSpace space() override {
    if (is_full()) taken_ = region_.requests.tail.load(std::memory_order_acquire);
    if (is_full()) return overflow_;
    return FrameSpace(region_.request_buffers[queued_ % slot_count], max_request_size);
  }

  void queue(size_t size) override {
    if (size == 0) return;
    if (is_full()) {
      ++dropped_;
    } else {
      region_.requests[queued_++].length = size;
    }
  }

  void flush() override {
    Ring& ring = region_.requests;
    if (ring.head.load(std::memory_order_relaxed) == queued_) return;
    ring.head = queued_;
    if (ring.polled == 0) eventfd_write(servers_bell_.get(), 1);
  }

  std::span<const Arrival> receive() override {
    offer_reply_buffers();
    const uint16_t filled = region_.replies.tail.load(std::memory_order_acquire);
    size_t count = 0;
    for (; read_ != filled && count < batch_size; ++read_) {
      const uint32_t size = std::min(region_.replies[read_].length, reply_stride);
      arrivals_[count++].frame = {region_.reply_buffers[read_ % slot_count], size};
    }
    return {arrivals_.data(), count};
  }

  void wait(Time limit) override {
    if (limit <= Time::zero()) return;
    region_.replies.polled = 0;
    if (region_.replies.tail == read_) sleep(std::min(limit, longest_sleep));
    region_.replies.polled = 1;
  }

  uint64_t dropped() override { return dropped_; }

 private:
  bool is_full() const { return static_cast<uint16_t>(queued_ - taken_) == slot_count; }

  void offer_reply_buffers() {
    const uint16_t end = read_ + slot_count;
    if (offered_ == end) return;
    for (; offered_ != end; ++offered_) region_.replies[offered_].length = reply_stride;
    region_.replies.head.store(offered_, std::memory_order_release);
  }

  void sleep(Time limit) {
    const timespec timeout = timespec_of(limit);
    pollfd watches[] = {{bell_.get(), POLLIN}, {channel_.descriptor(), POLLIN}};
    if (ppoll(watches, std::size(watches), &timeout, nullptr) <= 0) return;
    if (watches[1].revents != 0) channel_.fail("the server hung up; see its log");
    eventfd_t rings = 0;
    eventfd_read(bell_.get(), &rings);
  }

  MemifChannel channel_;
  Descriptor memory_ = create_memory();
  Mapping mapping_{memory_, sizeof(Region)};
  Region& region_ = *new (mapping_.at(0)) Region;
  Descriptor bell_ = create_bell();
  Descriptor servers_bell_ = create_bell();

  // Positions in the rings, which wrap.
  uint16_t queued_ = 0, taken_ = 0;
  uint16_t offered_ = 0, read_ = 0;

  std::array<Arrival, batch_size> arrivals_{};
  std::array<uint8_t, max_request_size> overflow_{};
  uint64_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<Port> open_memif_port(const std::string& socket_path) {
  return std::make_unique<MemifPort>(socket_path);
}

}  // namespace leasehold::storm
