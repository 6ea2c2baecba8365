#include "tools/leasectl/capture.h"

#include <fmt/core.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>

#include <array>

#include "base/address.h"
#include "base/error.h"

namespace leasehold::leasectl {
namespace {

constexpr const char* dhcp_only =
    "(udp and (port 67 or port 547 or port 546 or port 4011)) or "
    "(vlan and udp and (port 67 or port 547 or port 546 or port 4011))";

// Linux's own header has the sender's address and the protocol, and no destination.
template <class Header>
Buffer ethernet_from(Bytes packet, size_t address_offset, size_t protocol_offset) {
  if (packet.size() < sizeof(Header)) return {};
  Buffer frame(broadcast_mac.octets.begin(), broadcast_mac.octets.end());
  for (const Bytes part : {packet.subspan(address_offset, sizeof(Mac)),
                           packet.subspan(protocol_offset, 2), packet.subspan(sizeof(Header))})
    std::ranges::copy(part, std::back_inserter(frame));
  return frame;
}

}  // namespace

Capture::Capture(pcap* handle, std::string name)
    : handle_(handle, pcap_close), name_(std::move(name)) {}

void Capture::fail(const std::string& remedy) const {
  throw Error(fmt::format("{}: {}; {}", name_, pcap_geterr(handle_.get()), remedy));
}

Capture Capture::from_file(const std::string& path) {
  std::array<char, PCAP_ERRBUF_SIZE> cause{};
  Capture capture(pcap_open_offline(path.c_str(), cause.data()), path);
  if (!capture.handle_) {
    const std::string place = std::string_view(cause.data()).starts_with(path) ? "" : path + ": ";
    throw Error(fmt::format("{}{}; give a pcap or pcapng file", place, cause.data()));
  }
  const int link = pcap_datalink(capture.handle_.get());
  if (link != DLT_EN10MB && link != DLT_LINUX_SLL && link != DLT_LINUX_SLL2)
    throw Error(path + ": its frames are not Ethernet's; capture on an Ethernet interface");
  return capture;
}

Capture Capture::from_interface(const std::string& name) {
  std::array<char, PCAP_ERRBUF_SIZE> cause{};
  Capture capture(pcap_create(name.c_str(), cause.data()), name);
  pcap* const handle = capture.handle_.get();
  if (handle == nullptr) throw Error(fmt::format("{}: {}", name, cause.data()));
  pcap_set_promisc(handle, 1);
  pcap_set_snaplen(handle, 2048);
  pcap_set_immediate_mode(handle, 1);
  pcap_set_buffer_size(handle, 32 << 20);
  if (pcap_activate(handle) < 0)
    capture.fail("run as root or with CAP_NET_RAW, on an interface that is up");
  bpf_program filter{};
  if (pcap_compile(handle, &filter, dhcp_only, 1, PCAP_NETMASK_UNKNOWN) != 0)
    capture.fail("name an Ethernet interface");
  const bool is_set =
      pcap_setfilter(handle, &filter) == 0 && pcap_setnonblock(handle, 1, cause.data()) == 0;
  pcap_freecode(&filter);
  if (!is_set) capture.fail("name an Ethernet interface");
  return capture;
}

std::optional<Capture::Packet> Capture::next() {
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  const int outcome = pcap_next_ex(handle_.get(), &header, &data);
  if (outcome == PCAP_ERROR) fail("nothing beyond that was read");
  if (outcome != 1) return std::nullopt;
  const Bytes bytes(data, header->caplen);
  const auto time = static_cast<Seconds>(header->ts.tv_sec);
  switch (pcap_datalink(handle_.get())) {
    case DLT_LINUX_SLL:
      return Packet{ethernet_from<sll_header>(bytes, offsetof(sll_header, sll_addr),
                                              offsetof(sll_header, sll_protocol)),
                    time};
    case DLT_LINUX_SLL2:
      return Packet{ethernet_from<sll2_header>(bytes, offsetof(sll2_header, sll2_addr),
                                               offsetof(sll2_header, sll2_protocol)),
                    time};
    default: return Packet{{bytes.begin(), bytes.end()}, time};
  }
}

int Capture::descriptor() const { return pcap_get_selectable_fd(handle_.get()); }

uint64_t Capture::lost() const {
  pcap_stat statistics{};
  return pcap_stats(handle_.get(), &statistics) == 0 ? statistics.ps_drop : 0;
}

}  // namespace leasehold::leasectl
