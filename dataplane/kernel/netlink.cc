#include "dataplane/kernel/netlink.h"

#include <cerrno>

#include "dataplane/kernel/failure.h"

namespace leasehold {

Netlink::Netlink(unsigned groups)
    : socket_(mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC), mnl_socket_close) {
  if (!socket_ || mnl_socket_bind(socket_.get(), groups, MNL_SOCKET_AUTOPID) < 0) {
    fail("cannot open a netlink socket", errno);
  }
}

int Netlink::ask(Visitor visit) {
  const auto* request = reinterpret_cast<const nlmsghdr*>(buffer_.data());
  if (mnl_socket_sendto(socket_.get(), request, request->nlmsg_len) < 0) return errno;
  const auto on_answer = [](const nlmsghdr* message, void* context) {
    if (const auto& visitor = *static_cast<Visitor*>(context)) visitor(*message);
    return MNL_CB_OK;
  };
  while (true) {
    const ssize_t size = mnl_socket_recvfrom(socket_.get(), buffer_.data(), buffer_.size());
    if (size < 0) return errno;
    const int outcome = mnl_cb_run(buffer_.data(), size, 0, 0, on_answer, &visit);
    if (outcome != MNL_CB_OK) return outcome == MNL_CB_STOP ? 0 : errno;
  }
}

Bytes NetlinkAttributes::bytes(uint16_t type) const {
  const auto* attribute = reinterpret_cast<const nlattr*>(run_.data());
  const auto left = [&] {
    return static_cast<int>(run_.data() + run_.size() -
                            reinterpret_cast<const uint8_t*>(attribute));
  };
  for (; mnl_attr_ok(attribute, left()); attribute = mnl_attr_next(attribute)) {
    if (mnl_attr_get_type(attribute) != type) continue;
    return {static_cast<uint8_t*>(mnl_attr_get_payload(attribute)),
            mnl_attr_get_payload_len(attribute)};
  }
  return {};
}

std::string NetlinkAttributes::text(uint16_t type) const {
  const std::string_view value = text_of(bytes(type));
  return std::string(value.substr(0, value.find('\0')));
}

}  // namespace leasehold
