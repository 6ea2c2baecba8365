#pragma once

#include <string>

#include "base/descriptor.h"

namespace leasehold::http {

// Throws an Error that says what to do if no server can be reached at `path`.
Descriptor connect_unix(const std::string& path);

// The user at the other end. If that is not who logged in, as under sudo, it is "alice as root".
std::string peer_name(const Descriptor& socket);

// A listening socket of mode 0660, whose file goes with it. It makes the directory, replaces the
// socket of a server that died, and refuses that of a live one.
class UnixListener {
 public:
  explicit UnixListener(std::string path);
  ~UnixListener();

  const Descriptor& descriptor() const { return socket_; }

 private:
  std::string path_;
  Descriptor socket_;
};

}  // namespace leasehold::http
