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

constexpr size_t max_slots = 1 << 14;
// An odd number of cache lines, so that the buffers spread over all sets of the cache.
constexpr uint32_t request_stride = 11 * cache_line, reply_stride = 25 * cache_line;
static_assert(request_stride >= max_request_size);
constexpr size_t usual_request_size = 7 * cache_line, prefetch_distance = 4;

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
  alignas(cache_line) Slot slots[max_slots];
};

// The buffers follow: first those of the requests, then those of the replies.
struct Rings {
  Ring requests;
  Ring replies;
};

Descriptor create_memory(size_t size) {
  Descriptor memory(memfd_create("leasestorm", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  require(memory && ftruncate(memory.get(), static_cast<off_t>(size)) == 0 &&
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
  MemifPort(const std::string& path, uint16_t slots) : slots_(slots), channel_(path) {
    using enum MemifChannel::Direction;
    channel_.add_region(memory_, size_);
    const uint8_t log2_slots = std::countr_zero(slots);
    channel_.add_ring(to_server, offsetof(Rings, requests), log2_slots, servers_bell_);
    channel_.add_ring(from_server, offsetof(Rings, replies), log2_slots, bell_);
    channel_.start();
    for (uint16_t i = 0; i < slots; ++i) {
      rings_.requests.slots[i].offset = request_offset(i);
      rings_.replies.slots[i].offset = reply_offset(i);
    }
    offer_reply_buffers();
  }

  Mac mac() const override { return {{2, 0, 0, 0, 0, 1}}; }

  FrameSpace space() override {
    if (is_full()) taken_ = rings_.requests.tail.load(std::memory_order_acquire);
    if (is_full()) return overflow_;
    prefetch({mapping_.at(request_offset(queued_ + prefetch_distance)), usual_request_size});
    return FrameSpace(mapping_.at(request_offset(queued_)), max_request_size);
  }

  void queue(size_t size) override {
    if (size == 0) return;
    if (is_full()) {
      ++dropped_;
    } else {
      rings_.requests.slots[index(queued_++)].length = size;
    }
  }

  void flush() override {
    Ring& ring = rings_.requests;
    if (ring.head.load(std::memory_order_relaxed) == queued_) return;
    ring.head = queued_;
    if (ring.polled == 0) eventfd_write(servers_bell_.get(), 1);
  }

  std::span<const Arrival> receive() override {
    offer_reply_buffers();
    const uint16_t filled = rings_.replies.tail.load(std::memory_order_acquire);
    size_t count = 0;
    for (; read_ != filled && count < batch_size; ++read_) {
      const uint32_t size = std::min(rings_.replies.slots[index(read_)].length, reply_stride);
      arrivals_[count].frame = {mapping_.at(reply_offset(read_)), size};
      prefetch(arrivals_[count++].frame);
    }
    return {arrivals_.data(), count};
  }

  void wait(Time limit) override {
    if (limit <= Time::zero()) return;
    rings_.replies.polled = 0;
    if (rings_.replies.tail == read_) sleep(std::min(limit, longest_sleep));
    rings_.replies.polled = 1;
  }

  uint64_t dropped() override { return dropped_; }

 private:
  size_t index(size_t position) const { return position & (slots_ - 1U); }
  size_t request_offset(size_t position) const {
    return sizeof(Rings) + index(position) * request_stride;
  }
  size_t reply_offset(size_t position) const {
    return sizeof(Rings) + size_t{slots_} * request_stride + index(position) * reply_stride;
  }
  bool is_full() const { return static_cast<uint16_t>(queued_ - taken_) == slots_; }

  void offer_reply_buffers() {
    const uint16_t end = read_ + slots_;
    if (offered_ == end) return;
    for (; offered_ != end; ++offered_) rings_.replies.slots[index(offered_)].length = reply_stride;
    rings_.replies.head.store(offered_, std::memory_order_release);
  }

  void sleep(Time limit) {
    const timespec timeout = timespec_of(limit);
    pollfd watches[] = {{bell_.get(), POLLIN}, {channel_.descriptor(), POLLIN}};
    if (ppoll(watches, std::size(watches), &timeout, nullptr) <= 0) return;
    if (watches[1].revents != 0) channel_.fail("the server hung up; see its log");
    eventfd_t rings = 0;
    eventfd_read(bell_.get(), &rings);
  }

  uint16_t slots_;
  size_t size_ = sizeof(Rings) + size_t{slots_} * (request_stride + reply_stride);
  MemifChannel channel_;
  Descriptor memory_ = create_memory(size_);
  Mapping mapping_{memory_, size_};
  Rings& rings_ = *new (mapping_.at(0)) Rings;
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

std::unique_ptr<Port> open_memif_port(const std::string& socket_path, uint32_t window) {
  return std::make_unique<MemifPort>(socket_path, slots_for(window));
}

}  // namespace leasehold::storm
