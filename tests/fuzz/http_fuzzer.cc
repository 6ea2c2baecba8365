// HTTP requests off a socket, URLs, targets and JSON bodies. The first byte chooses.

#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "control/http/endpoint.h"
#include "control/http/framing.h"
#include "control/http/json.h"
#include "control/http/router.h"
#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {
namespace {

enum class Parser : uint8_t { requests, url, target, body, count_ };

constexpr http::Duration timeout = std::chrono::minutes(1);
constexpr size_t max_body_bytes = 1024;
constexpr size_t max_messages = 4;

// A connection whose peer has sent `bytes`, to be read in so many pieces, and then stopped.
class Wire {
 public:
  Wire(std::string_view bytes, size_t pieces) : Wire(socket_pair()) {
    const size_t size = bytes.size() / pieces + 1;
    for (size_t at = 0; at < bytes.size(); at += size) {
      const std::string_view piece = bytes.substr(at, size);
      require(send(peer_.get(), piece.data(), piece.size(), MSG_DONTWAIT) > 0);
    }
    shutdown(peer_.get(), SHUT_WR);
  }

  http::RequestReader& reader() { return reader_; }

 private:
  explicit Wire(std::array<int, 2> ends) : peer_(ends[0]), connection_(Descriptor(ends[1])) {}

  // Unlike a stream, it keeps the pieces apart.
  static std::array<int, 2> socket_pair() {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0);
    return ends;
  }

  Descriptor peer_;
  http::HttpConnection connection_;
  http::RequestReader reader_{connection_, max_body_bytes};
};

// The client's mistakes never count as the server's, and are answered in JSON.
void route(const http::HttpRequest& request) {
  static const http::Router router = [] {
    http::Router routes;
    routes.add("GET", "/v1/hosts/{name}", [](const http::HttpRequest& given) {
      given.allow_only({"name", "limit"});
      given.number("limit", 1, 1000);
      return http::json_response(given.query);
    });
    routes.add("PUT", "/v1", [](const http::HttpRequest& given) {
      return http::json_response(http::object_in(given));
    });
    return routes;
  }();
  const http::HttpResponse response = router.handle(request);
  require(response.status < 500 && Json::accept(response.body));
}

std::string next_request(http::RequestReader& reader) {
  http::BodyBudget budget(UINT64_MAX);
  http::BodyBudget::Claim claim(budget);
  const http::HttpRequest request =
      reader.read_request(timeout, [](const http::HttpRequest&) {}, claim).request;
  route(request);
  return request.method + request.target() + to_text(request.headers) + request.body;
}

// How the bytes are cut into pieces changes nothing of the messages that are read from them.
void read_requests(Bytes input) {
  const size_t pieces = 2 + take_byte(input) % 32;
  const auto messages_in = [&](size_t count) {
    Wire wire(text_of(input), count);
    std::vector<std::string> messages;
    try {
      while (messages.size() < max_messages) messages.push_back(next_request(wire.reader()));
    } catch (const http::HttpError& error) {
      require(error.status() / 100 == 4);
    } catch (const http::ConnectionError&) {
      // The input has ended.
    }
    return messages;
  };
  require(messages_in(1) == messages_in(pieces));
}

void read_url(std::string_view text) {
  if (const auto endpoint = http::HttpEndpoint::parse(text))
    require(http::HttpEndpoint::parse(endpoint->origin() + endpoint->path) == endpoint);
}

void read_target(std::string_view text) {
  require(http::percent_decoded(http::percent_encoded(text)) == text);
  http::HttpRequest request;
  try {
    request.set_target(text);
  } catch (const http::HttpError&) {
    return;
  }
  http::HttpRequest again;
  again.set_target(request.target());
  require(again.path == request.path && again.query == request.query);
  route(request);
}

}  // namespace

void run(Bytes input) {
  switch (Parser(take_byte(input) % static_cast<uint8_t>(Parser::count_))) {
    case Parser::requests: return read_requests(input);

    case Parser::url: return read_url(text_of(input));
    case Parser::target: return read_target(text_of(input));
    default: return route({.method = "PUT", .path = "/v1", .body = std::string(text_of(input))});
  }
}

std::vector<Buffer> seeds() {
  const std::string chunked =
      "Transfer-Encoding: chunked\r\n\r\n1;a=\"b\"\r\n{\r\n1\r\n}\r\n0\r\nTrailer: x\r\n\r\n";
  return {seed_for(Parser::requests,
                   "\3GET /v1/hosts/a%20b?limit=5 HTTP/1.1\r\nHost: a\r\n\r\n"
                   "PUT /v1 HTTP/1.0\r\nContent-Length: 2\r\nExpect: 1\r\n\r\n{}"),
          seed_for(Parser::requests, "\7PUT /v1 HTTP/1.1\r\nConnection: close\r\n" + chunked),
          seed_for(Parser::url, "https://[fd00::1]:8067/hook?a=b#c"),
          seed_for(Parser::url, "http://example.org"),
          seed_for(Parser::target, "/v1/hosts/a%2Fb?limit=10&name=c+d"),
          seed_for(Parser::body,
                   R"({"add": [{"name": "a\"\u00e9", "n": -1.5e3}], "b": [true, null]})")};
}

}  // namespace leasehold::fuzz
