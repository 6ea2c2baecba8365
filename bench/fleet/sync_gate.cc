#include "bench/fleet/sync_gate.h"

#include <fcntl.h>
#include <unistd.h>

#include "control/sys/scheduling.h"
#include "dataplane/kernel/failure.h"

namespace leasehold::bench {
namespace {

constexpr size_t page_size = 4096, page_count = 256;

}  // namespace

SyncGate::SyncGate(const std::string& path, Wakeup& worker)
    : file_(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_DIRECT | O_DSYNC | O_CLOEXEC, 0600)),
      worker_(worker) {
  if (!file_) fail("cannot create " + path, errno);
  for (size_t page = 0; page < page_count; ++page) write_page(page);
  thread_ = std::jthread([this](const std::stop_token& stop) { sync(stop); });
}

SyncGate::~SyncGate() {
  thread_.request_stop();
  wakeup_.signal();
}

void SyncGate::send(Frame frame) {
  if (held_ - released_ == frames_.size() || frame.bytes.size() > sizeof(Held::bytes)) return;
  Held& held = frames_[held_++ % frames_.size()];
  held.size = frame.bytes.size();
  std::ranges::copy(frame.bytes, held.bytes.begin());
}

bool SyncGate::release(TxSink& tx) {
  if (wanted_ != held_) {
    wanted_ = held_;
    wakeup_.signal();
  }
  const uint64_t count = std::min<uint64_t>(synced_ - released_, 4 * max_burst);
  for (uint64_t i = 0; i < count; ++i) {
    const Held& held = frames_[released_++ % frames_.size()];
    tx.send({{held.bytes.data(), held.size}});
  }
  return count != 0;
}

void SyncGate::write_page(size_t number) const {
  alignas(page_size) static const std::array<uint8_t, page_size> page{1};
  const auto offset = static_cast<off_t>(number % page_count * page_size);
  if (pwrite(file_.get(), page.data(), page_size, offset) != page_size) fail("cannot sync", errno);
}

void SyncGate::sync(const std::stop_token& stop) {
  sys::schedule_for_latency();  // as the server's commit thread
  for (size_t page = 0; !stop.stop_requested();) {
    if (const uint64_t wanted = wanted_; wanted != synced_) {
      write_page(page++);
      synced_ = wanted;
      worker_.signal();
    } else {
      wakeup_.wait(std::chrono::seconds(1));
    }
  }
}

}  // namespace leasehold::bench
