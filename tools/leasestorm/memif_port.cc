#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>

#include "tools/leasestorm/memif_channel.h"
#include "tools/leasestorm/system.h"
#include "tools/leasestorm/transport.h"

namespace leasehold::storm {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_slots = 1 << 14;
// An odd number of cache lines, so that the buffers spread over all sets of the cache.
constexpr uint32_t request_stride = 11 * cache_line, reply_stride = 25 * cache_line;
static_assert(request_stride >= max_request_size);
constexpr size_t usual_request_size = 7 * cache_line, prefetch_distance = 4;
constexpr size_t spare_replies = 256;

// DPDK reads `polled` without a fence, so it may miss that we have just gone to sleep.
constexpr Time longest_sleep = 1ms;

struct MemifSlot {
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
  alignas(cache_line) MemifSlot slots[max_slots];
};

// The buffers follow: first those of the requests, then those of the replies.
struct MemifRings {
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

Descriptor create_wakeup() {
  Descriptor wakeup(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  require(bool(wakeup), "cannot create an eventfd");
  return wakeup;
}

// The buffers of one ring. The last to come back is the first to go out again, so no more are ever
// touched than are under way at once. They stay in the cache, and the server, which maps each page
// at its first touch, does not begin every run with milliseconds of page faults.
class Buffers {
 public:
  Buffers(size_t start, uint32_t stride, size_t count) : lent_(count) {
    while (count-- != 0) free_.push_back(start + count * stride);
  }

  // The offset of the one that will be lent after `skipped` others, or of the last.
  uint32_t next(size_t skipped = 0) const {
    return free_[free_.size() - 1 - std::min(skipped, free_.size() - 1)];
  }
  uint32_t lent_to(size_t slot) const { return lent_[slot]; }

  uint32_t lend(size_t slot) {
    lent_[slot] = free_.back();
    free_.pop_back();
    return lent_[slot];
  }
  void end_leases(size_t slot) { free_.push_back(lent_[slot]); }

 private:
  std::vector<uint32_t> free_;
  std::vector<uint32_t> lent_;  // By slot.
};

// Frames are written and read where the server finds and leaves them, with no copy on this side.
class MemifClientPort final : public Transport {
 public:
  MemifClientPort(const std::string& path, uint16_t slots) : slots_(slots), channel_(path) {
    using enum MemifChannel::Direction;
    channel_.add_region(memory_, size_);
    const uint8_t log2_slots = std::countr_zero(slots);
    channel_.add_ring(to_server, offsetof(MemifRings, requests), log2_slots, servers_wakeup_);
    channel_.add_ring(from_server, offsetof(MemifRings, replies), log2_slots, wakeup_);
    channel_.start();
    offer_reply_buffers();
  }

  Mac mac() const override { return {{2, 0, 0, 0, 0, 1}}; }

  FrameSpace space() override {
    if (is_full()) take_back_requests();
    if (is_full()) return overflow_;
    prefetch({mapping_.at(requests_.next(prefetch_distance)), usual_request_size});
    return FrameSpace(mapping_.at(requests_.next()), max_request_size);
  }

  void queue(size_t size) override {
    if (size == 0) return;
    if (is_full()) {
      ++dropped_;
    } else {
      const size_t slot = index(queued_++);
      rings_.requests.slots[slot] = {.length = static_cast<uint32_t>(size),
                                     .offset = requests_.lend(slot)};
      ++unanswered_;
    }
  }

  void flush() override {
    Ring& ring = rings_.requests;
    if (ring.head.load(std::memory_order_relaxed) == queued_) return;
    offer_reply_buffers();
    ring.head = queued_;
    if (ring.polled == 0) eventfd_write(servers_wakeup_.get(), 1);
    take_back_requests();
  }

  std::span<const Arrival> receive() override {
    for (; returned_ != read_; ++returned_) replies_.end_leases(index(returned_));
    offer_reply_buffers();
    const uint16_t filled = rings_.replies.tail.load(std::memory_order_acquire);
    size_t count = 0;
    for (; read_ != filled && read_ != offered_ && count < batch_size; ++read_) {
      const uint32_t size = std::min(rings_.replies.slots[index(read_)].length, reply_stride);
      arrivals_[count].frame = {mapping_.at(replies_.lent_to(index(read_))), size};
      prefetch(arrivals_[count++].frame);
    }
    unanswered_ -= std::min(unanswered_, count);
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
  bool is_full() const { return static_cast<uint16_t>(queued_ - taken_) == slots_; }

  void take_back_requests() {
    const uint16_t tail = rings_.requests.tail.load(std::memory_order_acquire);
    for (; taken_ != tail && taken_ != queued_; ++taken_) requests_.end_leases(index(taken_));
  }

  // One for each request that has no reply yet, and some for what the server sends unasked.
  void offer_reply_buffers() {
    const size_t lent = static_cast<uint16_t>(read_ - returned_);
    const size_t wanted = std::min<size_t>(lent + unanswered_ + spare_replies, slots_);
    if (static_cast<uint16_t>(offered_ - returned_) >= wanted) return;
    for (; static_cast<uint16_t>(offered_ - returned_) < wanted; ++offered_) {
      const size_t slot = index(offered_);
      rings_.replies.slots[slot] = {.length = reply_stride, .offset = replies_.lend(slot)};
    }
    rings_.replies.head.store(offered_, std::memory_order_release);
  }

  void sleep(Time limit) {
    const timespec timeout = timespec_of(limit);
    pollfd watches[] = {{wakeup_.get(), POLLIN}, {channel_.descriptor(), POLLIN}};
    if (ppoll(watches, std::size(watches), &timeout, nullptr) <= 0) return;
    if (watches[1].revents != 0) channel_.fail("the server hung up; see its log");
    eventfd_t rings = 0;
    eventfd_read(wakeup_.get(), &rings);
  }

  uint16_t slots_;
  size_t size_ = sizeof(MemifRings) + size_t{slots_} * (request_stride + reply_stride);
  MemifChannel channel_;
  Descriptor memory_ = create_memory(size_);
  Mapping mapping_{memory_, size_};
  MemifRings& rings_ = *new (mapping_.at(0)) MemifRings;
  Descriptor wakeup_ = create_wakeup();
  Descriptor servers_wakeup_ = create_wakeup();

  Buffers requests_{sizeof(MemifRings), request_stride, slots_};
  Buffers replies_{sizeof(MemifRings) + size_t{slots_} * request_stride, reply_stride, slots_};

  // Positions in the rings, which wrap.
  uint16_t queued_ = 0, taken_ = 0;
  uint16_t offered_ = 0, read_ = 0, returned_ = 0;
  size_t unanswered_ = 0;

  std::array<Arrival, batch_size> arrivals_{};
  std::array<uint8_t, max_request_size> overflow_{};
  uint64_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<Transport> open_memif_port(const std::string& socket_path, uint32_t window) {
  return std::make_unique<MemifClientPort>(socket_path, slots_for(window));
}

}  // namespace leasehold::storm
