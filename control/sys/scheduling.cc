#include "control/sys/scheduling.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace leasehold::sys {
namespace {

// struct sched_attr of sched_setattr(2), which Debian 12's C library lacks.
struct SchedAttr {
  uint32_t size;
  uint32_t policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime_ns;
  uint64_t deadline_ns;
  uint64_t period_ns;
};

void change_default_policy(uint32_t policy, uint64_t slice_ns) {
  SchedAttr attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  if (attributes.policy != SCHED_OTHER) return;
  attributes.policy = policy;
  attributes.runtime_ns = slice_ns;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

// Since Linux 6.12 a thread that wakes may preempt one with a longer slice. This is the shortest.
void schedule_for_latency() { change_default_policy(SCHED_OTHER, 100'000); }

void schedule_for_throughput() { change_default_policy(SCHED_BATCH, 0); }

}  // namespace leasehold::sys
