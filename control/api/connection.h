#pragma once

#include <chrono>
#include <span>

#include "control/api/http.h"
#include "lease-db/descriptor.h"

namespace leasehold::api {

using Duration = std::chrono::milliseconds;

// The peer has gone, or has not kept to its time.
class ConnectionError : public Error {
 public:
  using Error::Error;
};

// A stream socket whose calls block, but not for ever.
class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Connection(Descriptor socket) : socket_(std::move(socket)) {}

  // Returns 0 at the end of the stream.
  size_t read_some(std::span<char> into, Clock::time_point deadline);
  // Gives up when the peer takes nothing for as long as `patience`.
  void write(std::string_view bytes, Duration patience);
  bool is_open() const;
  // From any thread: makes the calls above return, now and later.
  void shut_down() const;

 private:
  void await(short event, Clock::time_point deadline) const;

  Descriptor socket_;
};

}  // namespace leasehold::api
