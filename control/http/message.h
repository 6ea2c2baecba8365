#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "control/http/role.h"

// HTTP as handlers and callers see it.

namespace leasehold::http {

using Duration = std::chrono::milliseconds;
using Fields = std::map<std::string, std::string, std::less<>>;

struct HttpRequest {
  std::string method = "GET";
  std::string path;  // as on the wire: see percent_encoded()
  Fields query;      // decoded; the router adds the path's {parameters}
  Fields headers;    // names in lower case
  std::string body;
  // Who sent it, as the server found out: a token's name, or the user at the Unix socket.
  std::string author;
  AccessRole role = AccessRole::admin;

  std::optional<std::string_view> parameter(std::string_view name) const;
  // These throw an HttpError that names the parameter and what is valid.
  std::optional<uint64_t> number(std::string_view name, uint64_t least, uint64_t most) const;
  void allow_only(const std::vector<std::string_view>& names) const;
  // The path and the query, as a request line has them.
  std::string target() const;
  void set_target(std::string_view target);
};

// A response's body that is sent as it is made.
class Stream {
 public:
  virtual ~Stream() = default;
  // False once the client has gone or the server stops; the producer must then return.
  virtual bool write(std::string_view chunk) = 0;
  // The same news for a producer with nothing to write, which asks several times a second.
  virtual bool is_open() const = 0;
};

struct HttpResponse {
  unsigned status = 200;
  std::string content_type = "application/json";
  std::string body;
  Fields headers;
  // Takes the place of `body`. If it throws, the client sees a response that is cut short.
  std::function<void(Stream&)> produce;

  bool ok() const { return status / 100 == 2; }
};

// Thrown to answer with this status and {"error": what()}. Any other exception is a 500.
class HttpError : public Error {
 public:
  HttpError(unsigned status, const std::string& cause) : Error(cause), status_(status) {}
  unsigned status() const { return status_; }

 private:
  unsigned status_;
};

// "name: value". Throws Error if either has a line break.
std::string header_line(std::string_view name, std::string_view value);

std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace leasehold::http
