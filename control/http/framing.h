#pragma once

#include "control/http/body_budget.h"
#include "control/http/connection.h"

// HTTP/1.1 on the wire (RFC 9112), as the server reads and writes it.

namespace leasehold::http {

inline constexpr size_t max_head_bytes = 16 << 10;

class RequestParser;

// Reads one request after another. Throws HttpError for one that is malformed or too large.
class RequestReader {
 public:
  struct Incoming {
    HttpRequest request;
    bool keep_alive = false;
    bool takes_chunks = false;
  };

  RequestReader(HttpConnection& connection, uint64_t max_body_bytes)
      : connection_(connection), max_body_bytes_(max_body_bytes) {}

  // The whole request must come within `time`. `vet` may throw before the body is read.
  Incoming read_request(Duration time,
                        const std::function<void(const HttpRequest& head)>& authorize,
                        BodyBudget::Claim& claim);

 private:
  void advance(RequestParser& parser, HttpConnection::Clock::time_point deadline);

  HttpConnection& connection_;
  uint64_t max_body_bytes_;
  std::string unparsed_;
};

// The start line and the headers, with the empty line that ends them.

std::string response_head(const HttpResponse& response, bool chunked, bool keep_alive);

// An empty one ends the body.
std::string chunk(std::string_view bytes);

}  // namespace leasehold::http
