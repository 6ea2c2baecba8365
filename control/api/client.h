#pragma once

#include "control/api/framing.h"

namespace leasehold::api {

// An HTTP/1.1 client that makes one connection for each request, so threads may share it.
class Client {
 public:
  // It gives up on a server that is silent for as long as `patience`.
  explicit Client(std::string socket_path, Duration patience = std::chrono::seconds(60))
      : socket_path_(std::move(socket_path)), patience_(patience) {}

  // Returns the response whatever its status, and throws Error if there is no whole one. With a
  // receiver, a successful response's body goes there as it arrives.
  Response send(const Request& request, const BodyReceiver& receive = {}) const;

 private:
  std::string socket_path_;
  Duration patience_;
};

}  // namespace leasehold::api
