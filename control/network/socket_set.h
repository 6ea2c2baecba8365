#pragma once

#include <memory>

#include "lease-db/bytes.h"
#include "lease-db/descriptor.h"

namespace leasehold {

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

}  // namespace leasehold
