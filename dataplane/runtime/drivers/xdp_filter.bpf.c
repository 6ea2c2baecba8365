// Redirects DHCP to the AF_XDP socket of its queue, and leaves all else to the kernel.

#include <linux/bpf.h>
// The helpers need the kernel's types first.
#include <bpf/bpf_helpers.h>

#include "dataplane/ports/dhcp_filter.h"

// DPDK looks for a map of this name.
struct {
  __uint(type, BPF_MAP_TYPE_XSKMAP);
  __uint(max_entries, 1024);
  __type(key, __u32);
  __type(value, __u32);
} xsks_map SEC(".maps");

// A later server knows a leftover by this name.
SEC("xdp")
int leasehold_dhcp(struct xdp_md* frame) {
  if (!is_for_dhcp_server((void*)(long)frame->data, (void*)(long)frame->data_end)) return XDP_PASS;
  return bpf_redirect_map(&xsks_map, frame->rx_queue_index, XDP_PASS);
}
