#include "tools/leasestorm/memif_channel.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "base/error.h"
#include "tools/leasestorm/system.h"

namespace leasehold::storm {
namespace {

constexpr timeval timeout{.tv_sec = 10};

namespace type {
constexpr uint16_t ack = 1, hello = 2, init = 3, add_region = 4, add_ring = 5, connect = 6,
                   connected = 7, disconnect = 8;
}

// All in the host's byte order.
struct ControlMessage {
  uint16_t type = 0;
  char body[126] = {};
};

struct [[gnu::packed]] Init {
  uint16_t version = 0x0200;
  uint32_t interface = 0;
  uint8_t mode = 0;  // Ethernet.
  char secret[24] = {};
  char program[32] = "leasestorm";
};

struct [[gnu::packed]] AddRegion {
  uint16_t index = 0;
  uint64_t size = 0;
};

struct [[gnu::packed]] AddRing {
  uint16_t to_server = 0;
  uint16_t index = 0;
  uint16_t region = 0;
  uint32_t offset = 0;
  uint8_t log2_slots = 0;
};

struct Connect {
  char interface[32] = "leasestorm";
};

constexpr size_t disconnect_reason_offset = 4;

bool send_with(const Descriptor& socket, ControlMessage message, int attachment) {
  iovec vector{&message, sizeof message};
  msghdr header{.msg_iov = &vector, .msg_iovlen = 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof attachment)] = {};
  if (attachment >= 0) {
    header.msg_control = control;
    header.msg_controllen = sizeof control;
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_len = CMSG_LEN(sizeof attachment);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
  }
  return sendmsg(socket.get(), &header, MSG_NOSIGNAL) == sizeof message;
}

}  // namespace

void MemifChannel::ask(uint16_t type, const auto& body, uint16_t answer, int attachment) {
  ControlMessage message{type};
  std::memcpy(message.body, &body, sizeof body);
  if (!send_with(socket_, message, attachment)) fail("the server hung up; see its log");
  expect(answer);
}

MemifChannel::MemifChannel(std::string path)
    : path_(std::move(path)), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  require(bool(socket_), "cannot open a Unix socket");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path_.size() >= sizeof address.sun_path) fail("use a path of at most 107 characters");
  path_.copy(address.sun_path, path_.size());
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    fail(std::generic_category().message(errno) + "; start a server with a memif port there");
  }
  expect(type::hello);
  ask(type::init, Init{}, type::ack);
}

void MemifChannel::add_region(const Descriptor& memory, uint64_t size) {
  ask(type::add_region, AddRegion{.size = size}, type::ack, memory.get());
}

void MemifChannel::add_ring(Direction direction, uint32_t offset, uint8_t log2_slots,
                            const Descriptor& wakeup) {
  const AddRing ring{
      .to_server = direction == Direction::to_server, .offset = offset, .log2_slots = log2_slots};
  ask(type::add_ring, ring, type::ack, wakeup.get());
}

void MemifChannel::start() { ask(type::connect, Connect{}, type::connected); }

void MemifChannel::expect(uint16_t type) {
  ControlMessage message;
  if (recv(socket_.get(), &message, sizeof message, 0) != sizeof message) {
    fail("no answer; check that a memif server listens there, and has no other client");
  }
  if (message.type == type::disconnect) {
    message.body[sizeof message.body - 1] = '\0';
    fail(fmt::format("the server refuses: {}", &message.body[disconnect_reason_offset]));
  }
  if (message.type != type) fail("what listens there does not speak memif 2.0");
}

void MemifChannel::fail(const std::string& cause) const {
  throw Error(fmt::format("--memif {}: {}", path_, cause));
}

}  // namespace leasehold::storm
