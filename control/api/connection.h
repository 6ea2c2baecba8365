#pragma once

#include <chrono>
#include <span>

#include "control/api/http.h"
#include "control/api/tls.h"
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

  explicit Connection(Descriptor socket);

  // Waits for the outcome of a connect() that did not block.
  void establish(Clock::time_point deadline) const;
  // Shakes hands. Whatever is read or written afterwards goes through `session`.
  void secure(TlsSession session, Clock::time_point deadline);

  // Returns 0 at the end of the stream.
  size_t read_some(std::span<char> into, Clock::time_point deadline);
  // Gives up when the peer takes nothing for as long as `patience`.
  void write(std::string_view bytes, Duration patience);
  bool is_open() const;
  // Says that nothing more will be written, and gives a TCP peer a moment to hang up: closing on
  // unread bytes would reset the connection, and might destroy the last response.
  void finish();
  // From any thread: makes the calls above return, now and later.
  void shut_down() const;

 private:
  size_t receive(std::span<char> into, Clock::time_point deadline) const;
  void transmit(std::string_view bytes, Duration patience) const;
  bool exchange_records(TlsSession& session, Clock::time_point deadline) const;
  void await(short event, Clock::time_point deadline) const;

  Descriptor socket_;
  bool is_tcp_;
  std::optional<TlsSession> tls_;
};

}  // namespace leasehold::api
