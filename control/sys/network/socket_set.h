#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/descriptor.h"

namespace leasehold::sys {

// Any number of sockets that are waited for as one, and read in turn.
class SocketSet {
 public:
  // A socket, which is in the set until this is destroyed.
  using Member = std::shared_ptr<const Descriptor>;

  SocketSet();

  Member add(Descriptor socket);
  // Readable while a member is.
  int descriptor() const { return epoll_.get(); }
  // Some members with input. Those that are left out come first next time.
  std::vector<int> ready() const;

 private:
  Descriptor epoll_;
};

}  // namespace leasehold::sys
