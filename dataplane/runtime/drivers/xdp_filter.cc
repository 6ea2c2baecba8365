#include "dataplane/runtime/drivers/xdp_filter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <sys/mman.h>

#include <cstring>
#include <mutex>
#include <set>

#include "dataplane/kernel/failure.h"

namespace leasehold {
namespace {

constexpr uint8_t compiled_filter[] = {
#include "xdp_filter.inc"
};

// An interface takes its filter along to another namespace, and may bring it back. By then the
// server has given up CAP_SYS_ADMIN, which asking for a program's name takes.
std::mutex own_filters_mutex;
std::set<uint32_t> own_filters;

bool was_attached_here(uint32_t program) {
  const std::scoped_lock lock(own_filters_mutex);
  return own_filters.contains(program);
}

// 0 for another program, or for what is no program.
uint32_t id_of_filter(int descriptor) {
  bpf_prog_info info{};
  uint32_t size = sizeof info;
  const bool is_ours = bpf_obj_get_info_by_fd(descriptor, &info, &size) == 0 &&
                       std::string_view(info.name) == "leasehold_dhcp";
  return is_ours ? info.id : 0;
}

// Naming the program makes this a no-op if somebody has replaced it.
bool detach(int interface, int program) {
  bpf_xdp_attach_opts options;
  // libbpf refuses options whose padding is not zero, and an initialiser does not promise that.
  std::memset(&options, 0, sizeof options);
  options.sz = sizeof options;
  options.old_prog_fd = program;
  return bpf_xdp_detach(interface, XDP_FLAGS_REPLACE, &options) == 0;
}

}  // namespace

XdpFilterFile::XdpFilterFile() : file_(memfd_create("leasehold-xdp", MFD_CLOEXEC)) {
  if (!file_ || write(file_.get(), compiled_filter, sizeof compiled_filter) < 0) {
    fail("cannot unpack the XDP filter", errno);
  }
}

XdpFilter::XdpFilter(unsigned interface, const std::set<int>& objects)
    : interface_(static_cast<int>(interface)) {
  for (const int object : objects) {
    objects_.emplace_back(object);
    if (const uint32_t id = id_of_filter(object)) std::tie(program_, id_) = std::pair(object, id);
  }
  const std::scoped_lock lock(own_filters_mutex);
  own_filters.insert(id_);
}

XdpFilter::~XdpFilter() {
  if (program_ >= 0) detach(interface_, program_);
}

bool XdpFilter::attach() const {
  uint32_t attached = 0;
  if (bpf_xdp_query_id(interface_, 0, &attached) == 0 && attached == id_) return true;
  return bpf_xdp_attach(interface_, program_, XDP_FLAGS_UPDATE_IF_NOEXIST, nullptr) == 0;
}

uint32_t detach_leftover_filter(const KernelInterface& interface) {
  const uint32_t id = interface.xdp_program;
  const auto index = static_cast<int>(interface.index);
  if (id == 0) return 0;
  if (was_attached_here(id)) return bpf_xdp_detach(index, 0, nullptr) == 0 ? 0 : id;
  const Descriptor program(bpf_prog_get_fd_by_id(id));
  return id_of_filter(program.get()) == id && detach(index, program.get()) ? 0 : id;
}

}  // namespace leasehold
