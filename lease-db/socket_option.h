#pragma once

#include <sys/socket.h>

namespace leasehold {

// Zero if it cannot be read, as of what is not a socket.
template <class T>
T socket_option(int socket, int level, int name) {
  T value{};
  socklen_t size = sizeof value;
  getsockopt(socket, level, name, &value, &size);
  return value;
}

}  // namespace leasehold
