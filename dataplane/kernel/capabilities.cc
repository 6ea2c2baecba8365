#include "dataplane/kernel/capabilities.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace leasehold {
namespace {

using Sets = __user_cap_data_struct;

// The kernel passes the sets in halves of 32 bits.
bool change_sets(Capabilities given, void (*change)(Sets&, uint32_t)) {
  __user_cap_header_struct own = {.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<Sets, _LINUX_CAPABILITY_U32S_3> halves{};
  if (syscall(SYS_capget, &own, halves.data()) != 0) return false;
  change(halves[0], static_cast<uint32_t>(given));
  change(halves[1], static_cast<uint32_t>(given >> 32));
  return syscall(SYS_capset, &own, halves.data()) == 0;
}

}  // namespace

// The ambient set goes with the inheritable one.
bool keep_only(Capabilities kept) {
  return change_sets(kept, [](Sets& sets, uint32_t half) {
    sets.effective = sets.permitted &= half;
    sets.inheritable = 0;
  });
}

bool put_into_effect(Capabilities wanted) {
  return change_sets(wanted,
                     [](Sets& sets, uint32_t half) { sets.effective |= sets.permitted & half; });
}

WithoutCapabilities::WithoutCapabilities(Capabilities suspended) : suspended_(suspended) {
  change_sets(suspended, [](Sets& sets, uint32_t half) { sets.effective &= ~half; });
}

// The bounding set limits only what exec grants, so all of it can go. Without CAP_SETPCAP it
// stays, and no_new_privs alone does the job.
bool forbid_new_privileges() {
  for (unsigned long number = 0; prctl(PR_CAPBSET_DROP, number, 0L, 0L, 0L) == 0;) ++number;
  return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0;
}

}  // namespace leasehold
