#pragma once

#include <chrono>
#include <ctime>
#include <memory>
#include <vector>

#include "control/http/json.h"
#include "control/server/server_control.h"
#include "control/services/events/consumer.h"
#include "control/sys/warnings.h"

namespace leasehold {
class Runtime;
}  // namespace leasehold

namespace leasehold::cluster {
class Member;
}  // namespace leasehold::cluster

namespace leasehold::api {

// What every handler names.
using http::HttpError;
using http::HttpRequest;
using http::HttpResponse;
using http::json_response;
using server::ServerControl;
using server::ServerView;

// The running process, as the API sees it. Any thread may use it.
class Process {
 public:
  virtual ~Process() = default;

  // The active server, or what a standby loads from its store to answer reads.
  virtual std::shared_ptr<const ServerView> view() = 0;
  // Null on a standby. It may cease to be active while it is held.
  virtual std::shared_ptr<ServerControl> active() const = 0;
  // The same, or what answers clients in a node's grace.
  virtual std::shared_ptr<const ServerView> serving() const { return active(); }
  virtual std::vector<services::ConsumerStatus> consumers() const = 0;
  // Null for a server that is alone.
  virtual cluster::Member* cluster() = 0;

  virtual const config::ServerConfig& settings() const = 0;
  virtual const Store& store() const = 0;
  virtual const Clock& clock() const = 0;
  virtual const sys::Warnings& warnings() const = 0;
  virtual const Runtime& runtime() const = 0;
  virtual bool has_usable_port() const = 0;

  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  const std::time_t started_unix_s = std::time(nullptr);
};

}  // namespace leasehold::api
