#pragma once

#include <libmnl/libmnl.h>

#include <functional>
#include <memory>

#include "base/bytes.h"

namespace leasehold {

// A route netlink socket.
class Netlink {
 public:
  using Visitor = std::function<void(const nlmsghdr&)>;

  // `groups` are the RTMGRP_ announcements to hear.
  explicit Netlink(unsigned groups = 0);

  // Starts a request. The caller may append attributes before ask().
  template <class Header>
  nlmsghdr* begin(uint16_t type, uint16_t flags, const Header& header) {
    nlmsghdr* message = mnl_nlmsg_put_header(buffer_.data());
    message->nlmsg_type = type;
    message->nlmsg_flags = NLM_F_REQUEST | flags;
    std::memcpy(mnl_nlmsg_put_extra_header(message, sizeof header), &header, sizeof header);
    return message;
  }

  // Sends the request and visits the answers. Returns 0 or an errno.
  int ask(Visitor visit = {});

  int descriptor() const { return mnl_socket_get_fd(socket_.get()); }

 private:
  std::unique_ptr<mnl_socket, decltype(&mnl_socket_close)> socket_;
  Buffer buffer_ = Buffer(size_t{64} * 1024);
};

// A run of netlink attributes. One that is absent reads as empty or zero.
class NetlinkAttributes {
 public:
  template <class Header>
  static NetlinkAttributes after(const nlmsghdr& message) {
    const auto* start = static_cast<uint8_t*>(mnl_nlmsg_get_payload(&message));
    const Bytes payload(start, mnl_nlmsg_get_payload_len(&message));
    return NetlinkAttributes(payload.subspan(MNL_ALIGN(sizeof(Header))));
  }

  Bytes bytes(uint16_t type) const;
  std::string text(uint16_t type) const;
  NetlinkAttributes nested(uint16_t type) const { return NetlinkAttributes(bytes(type)); }

  template <class T>
  T number(uint16_t type) const {
    const Bytes value = bytes(type);
    return value.size() >= sizeof(T) ? load<T>(value.data()) : T{};
  }

 private:
  explicit NetlinkAttributes(Bytes run) : run_(run) {}

  Bytes run_;
};

}  // namespace leasehold
