#include "dataplane/kernel/interfaces.h"

#include <fmt/core.h>
#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include "base/descriptor.h"
#include "dataplane/kernel/failure.h"
#include "dataplane/kernel/netlink.h"

namespace leasehold {
namespace {

template <class Header>
const Header& header_of(const nlmsghdr& message) {
  return *static_cast<const Header*>(mnl_nlmsg_get_payload(&message));
}

std::optional<KernelInterface> parse_interface(const nlmsghdr& message) {
  const auto& header = header_of<ifinfomsg>(message);
  const auto attributes = NetlinkAttributes::after<ifinfomsg>(message);
  const auto info = attributes.nested(IFLA_LINKINFO);
  KernelInterface interface = {
      .name = attributes.text(IFLA_IFNAME),
      .index = static_cast<unsigned>(header.ifi_index),
      .master = attributes.number<uint32_t>(IFLA_MASTER),
      .master_kind = info.text(IFLA_INFO_SLAVE_KIND),
      .mtu = attributes.number<uint32_t>(IFLA_MTU),
      .mac = attributes.number<Mac>(IFLA_ADDRESS),
      .ethernet = header.ifi_type == ARPHRD_ETHER,
      .up = (header.ifi_flags & IFF_UP) != 0,
      .promiscuous = (header.ifi_flags & IFF_PROMISC) != 0,
      .xdp_program = attributes.nested(IFLA_XDP).number<uint32_t>(IFLA_XDP_PROG_ID),
  };
  if (info.text(IFLA_INFO_KIND) == "vlan" && attributes.bytes(IFLA_LINK_NETNSID).empty()) {
    interface.parent = attributes.number<uint32_t>(IFLA_LINK);
    interface.vlan = info.nested(IFLA_INFO_DATA).number<uint16_t>(IFLA_VLAN_ID);
  }
  return interface;
}

std::optional<KernelAddress> parse_address(const nlmsghdr& message) {
  const auto& header = header_of<ifaddrmsg>(message);
  if ((header.ifa_flags & IFA_F_DADFAILED) != 0) return std::nullopt;
  const auto attributes = NetlinkAttributes::after<ifaddrmsg>(message);
  // Where both are given, IFA_ADDRESS is the peer's.
  Bytes wire = attributes.bytes(IFA_LOCAL);
  if (wire.empty()) wire = attributes.bytes(IFA_ADDRESS);
  Address address;
  if (header.ifa_family == AF_INET && wire.size() == 4) address = Address::v4(load_be32(&wire[0]));
  if (header.ifa_family == AF_INET6 && wire.size() == 16) address = Address::v6(wire.data());
  if (!address) return std::nullopt;
  return KernelAddress{header.ifa_index, {address, header.ifa_prefixlen}};
}

// The kernel interrupts a dump whose subject changes meanwhile.
template <class Header, class Item>
std::vector<Item> dump(uint16_t type, std::optional<Item> (*parse)(const nlmsghdr&)) {
  constexpr int most_attempts = 100;
  for (int attempt = 1;; ++attempt) {
    std::vector<Item> items;
    Netlink netlink;
    netlink.begin(type, NLM_F_DUMP, Header{});
    const int error = netlink.ask([&](const nlmsghdr& message) {
      if (auto item = parse(message)) items.push_back(std::move(*item));
    });
    if (error == 0) return items;
    if (error != EINTR || attempt == most_attempts) fail("cannot list the interfaces", error);
  }
}

ifinfomsg subject(const KernelInterface& interface, unsigned raised_flags = 0) {
  return {.ifi_index = static_cast<int>(interface.index),
          .ifi_flags = raised_flags,
          .ifi_change = raised_flags};
}

template <class T>
void set_attribute(const KernelInterface& interface, uint16_t type, const T& value) {
  Netlink netlink;
  mnl_attr_put(netlink.begin(RTM_SETLINK, NLM_F_ACK, subject(interface)), type, sizeof value,
               &value);
  if (const int error = netlink.ask()) fail("cannot configure " + interface.name, error);
}

// By its index, or by its name if that is 0. Some drivers would ask their firmware for statistics.
std::optional<KernelInterface> look_up(unsigned index, const std::string& name) {
  Netlink netlink;
  nlmsghdr* request = netlink.begin(RTM_GETLINK, NLM_F_ACK, subject({.index = index}));
  if (index == 0) mnl_attr_put_strz(request, IFLA_IFNAME, name.c_str());
  mnl_attr_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
  std::optional<KernelInterface> found;
  const int error = netlink.ask([&](const nlmsghdr& answer) { found = parse_interface(answer); });
  if (error != 0 && error != ENODEV) fail("cannot read an interface", error);
  return found;
}

}  // namespace

std::vector<KernelInterface> list_interfaces() {
  return dump<ifinfomsg>(RTM_GETLINK, parse_interface);
}

std::vector<KernelAddress> list_addresses() { return dump<ifaddrmsg>(RTM_GETADDR, parse_address); }

KernelInterface find_interface(const std::string& name) {
  if (auto interface = look_up_interface(name)) return *interface;
  throw Error(fmt::format("there is no interface {}; name one that `ip link` lists", name));
}

// The kernel would also match an alternative name.
std::optional<KernelInterface> look_up_interface(const std::string& name) {
  if (name.size() >= IFNAMSIZ) return std::nullopt;
  const std::optional<KernelInterface> found = look_up(0, name);
  return found && found->name == name ? found : std::nullopt;
}

std::optional<KernelInterface> look_up_interface(unsigned index) {
  return index != 0 ? look_up(index, {}) : std::nullopt;
}

bool has_carrier(const std::string& name) {
  const Descriptor handle(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  return ioctl(handle.get(), SIOCGIFFLAGS, &request) == 0 && (request.ifr_flags & IFF_RUNNING) != 0;
}

KernelInterface bond_or_self(KernelInterface interface) {
  while (interface.is_bonded()) {
    std::optional<KernelInterface> bond = look_up_interface(interface.master);
    if (!bond) break;
    interface = std::move(*bond);
  }
  return interface;
}

void set_mac(const KernelInterface& interface, Mac mac) {
  set_attribute(interface, IFLA_ADDRESS, mac);
}

void set_queue_length(const KernelInterface& interface, uint32_t frames) {
  set_attribute(interface, IFLA_TXQLEN, frames);
}

void bring_up(const KernelInterface& interface) {
  Netlink netlink;
  netlink.begin(RTM_SETLINK, NLM_F_ACK, subject(interface, IFF_UP));
  if (const int error = netlink.ask()) fail("cannot bring up " + interface.name, error);
}

void add_address(const KernelInterface& interface, Prefix prefix) {
  const bool v4 = prefix.address.is_v4();
  // The wire is not polled yet, so duplicate address detection would only delay the start.
  const ifaddrmsg header = {.ifa_family = static_cast<uint8_t>(v4 ? AF_INET : AF_INET6),
                            .ifa_prefixlen = prefix.length,
                            .ifa_flags = static_cast<uint8_t>(v4 ? 0 : IFA_F_NODAD),
                            .ifa_index = interface.index};
  std::array<uint8_t, 16> mapped{};
  prefix.address.write_v6(mapped.data());
  const Bytes wire = Bytes(mapped).last(v4 ? 4 : 16);

  Netlink netlink;
  nlmsghdr* request = netlink.begin(RTM_NEWADDR, NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE, header);
  mnl_attr_put(request, IFA_LOCAL, wire.size(), wire.data());
  if (const int error = netlink.ask()) {
    fail(fmt::format("cannot give {} to {}", to_string(prefix), interface.name), error);
  }
}

KernelInterface add_vlan(const KernelInterface& parent, uint16_t id) {
  const std::string name = fmt::format("{}.{}", parent.name, id);
  if (name.size() >= IFNAMSIZ) {
    throw Error(fmt::format("the name {} is over 15 characters; give `twin` a shorter one", name));
  }
  Netlink netlink;
  nlmsghdr* request =
      netlink.begin(RTM_NEWLINK, NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL, ifinfomsg{});
  mnl_attr_put_strz(request, IFLA_IFNAME, name.c_str());
  mnl_attr_put_u32(request, IFLA_LINK, parent.index);
  nlattr* info = mnl_attr_nest_start(request, IFLA_LINKINFO);
  mnl_attr_put_strz(request, IFLA_INFO_KIND, "vlan");
  nlattr* data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
  mnl_attr_put_u16(request, IFLA_VLAN_ID, id);
  mnl_attr_nest_end(request, data);
  mnl_attr_nest_end(request, info);

  const int error = netlink.ask();
  if (error == EOPNOTSUPP) {
    throw Error(fmt::format("cannot create {}: the kernel has no VLANs; load module 8021q", name));
  }
  if (error != 0) fail("cannot create " + name, error);
  return find_interface(name);
}

}  // namespace leasehold
