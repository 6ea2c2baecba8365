#pragma once

#include "control/api/body_budget.h"
#include "control/api/connection.h"

// HTTP/1.1 on the wire (RFC 9112), for the server and the client alike.

namespace leasehold::api {

inline constexpr size_t max_head_bytes = 16 << 10;

// Takes a successful response's body piece by piece. Returns false to hang up.
using BodyReceiver = std::function<bool(std::string_view)>;

// Reads one message after another. Throws HttpError for one that is malformed or too large.
class MessageReader {
 public:
  struct Incoming {
    Request request;
    bool keep_alive = false;
    bool takes_chunks = false;
  };

  MessageReader(Connection& connection, uint64_t max_body_bytes)
      : connection_(connection), max_body_bytes_(max_body_bytes) {}

  // The whole request must come within `time`. `vet` may throw before the body is read.
  Incoming read_request(Duration time, const std::function<void(const Request& head)>& vet,
                        BodyBudget::Claim& claim);
  // Without a receiver the response keeps its body, and must come within `patience`. With one, no
  // pause may be longer than that.
  Response read_response(Duration patience, const BodyReceiver& receive);

 private:
  template <class Parser>
  void advance(Parser& parser, Connection::Clock::time_point deadline);

  Response read_any_response(Connection::Clock::time_point deadline, Duration patience,
                             const BodyReceiver& receive);

  Connection& connection_;
  uint64_t max_body_bytes_;
  std::string unparsed_;
};

// The start line and the headers, with the empty line that ends them.
std::string request_head(const Request& request, std::string_view host);
std::string response_head(const Response& response, bool chunked, bool keep_alive);

// An empty one ends the body.
std::string chunk(std::string_view bytes);

}  // namespace leasehold::api
