#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <ctime>
#include <system_error>

#include "base/descriptor.h"
#include "tools/leasestorm/plan.h"

namespace leasehold::storm {

inline void require(bool success, const char* action) {
  if (!success) throw std::system_error(errno, std::generic_category(), action);
}

inline timespec timespec_of(Time time) {
  return {time.count() / std::nano::den, time.count() % std::nano::den};
}

// Memory that is shared with the kernel or another process.
class Mapping {
 public:
  Mapping(const Descriptor& file, size_t size)
      : start_(
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.get(), 0)),
        size_(size) {
    require(start_ != MAP_FAILED, "cannot map the rings");
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start_, size_); }

  uint8_t* at(size_t offset) const { return static_cast<uint8_t*>(start_) + offset; }

 private:
  void* start_;
  size_t size_;
};

}  // namespace leasehold::storm
