#include "dataplane/runtime/drivers/xdp_filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <sys/mman.h>

#include <mutex>
#include <set>

#include "dataplane/runtime/kernel/failure.h"

namespace leasehold {
namespace {

constexpr uint8_t compiled_filter[] = {
#include "xdp_filter.inc"
};

std::mutex own_filters_mutex;
std::set<uint32_t> own_filters;

bool was_attached_here(uint32_t program) {
  const std::scoped_lock lock(own_filters_mutex);
  return own_filters.contains(program);
}

bool is_our_filter(const Descriptor& program) {
  bpf_prog_info info{};
  uint32_t size = sizeof info;
  return bpf_obj_get_info_by_fd(program.get(), &info, &size) == 0 &&
         std::string_view(info.name) == "leasehold_dhcp";
}

}  // namespace

XdpFilterFile::XdpFilterFile() : file_(memfd_create("leasehold-xdp", MFD_CLOEXEC)) {
  if (!file_ || write(file_.get(), compiled_filter, sizeof compiled_filter) < 0) {
    fail("cannot unpack the XDP filter", errno);
  }
}

void remember_own_filter(const KernelInterface& interface) {
  const std::scoped_lock lock(own_filters_mutex);
  own_filters.insert(interface.xdp_program);
}

void detach_leftover_filter(const KernelInterface& interface) {
  if (interface.xdp_program == 0) return;
  if (was_attached_here(interface.xdp_program)) {
    bpf_xdp_detach(static_cast<int>(interface.index), 0, nullptr);
    return;
  }
  const Descriptor program(bpf_prog_get_fd_by_id(interface.xdp_program));
  if (!program || !is_our_filter(program)) return;
  // Naming the old program makes this a no-op if somebody has replaced it meanwhile.
  const bpf_xdp_attach_opts options = {.sz = sizeof options, .old_prog_fd = program.get()};
  bpf_xdp_detach(static_cast<int>(interface.index), XDP_FLAGS_REPLACE, &options);
}

}  // namespace leasehold
