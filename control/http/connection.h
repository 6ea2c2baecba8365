#pragma once

#include <chrono>
#include <span>

#include "base/descriptor.h"
#include "control/http/message.h"
#include "control/http/tls.h"

namespace leasehold::http {

// The peer has gone, or has not kept to its time.
class ConnectionError : public Error {
 public:
  using Error::Error;
};

// A stream socket whose calls block, but not for ever.
class HttpConnection {
 public:
  using Clock = std::chrono::steady_clock;

  explicit HttpConnection(Descriptor socket);

  const Descriptor& socket() const { return socket_; }

  // Shakes hands. Whatever is read or written afterwards goes through `session`.
  void secure(TlsSession session, Clock::time_point deadline);

  // Returns 0 at the end of the stream.
  size_t read_some(std::span<char> into, Clock::time_point deadline);
  // Gives up when the peer takes nothing for as long as `timeout`.
  void write(std::string_view bytes, Duration timeout);
  bool is_open() const;
  // Says that nothing more will be written. It never waits.
  void end_writing() const;
  // The same, and then gives the peer a moment to hang up. A peer that is still sending would
  // otherwise fail in that, and never read the last response.
  void finish();
  // From any thread: makes the calls above return, now and later.
  void shut_down() const;

 private:
  size_t receive(std::span<char> into, Clock::time_point deadline) const;
  void transmit(std::string_view bytes, Duration timeout) const;
  bool exchange_records(TlsSession& session, Clock::time_point deadline) const;
  void await(short event, Clock::time_point deadline) const;

  Descriptor socket_;
  bool is_tcp_;
  std::optional<TlsSession> tls_;
};

}  // namespace leasehold::http
