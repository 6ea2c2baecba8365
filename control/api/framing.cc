#include "control/api/framing.h"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

namespace leasehold::api {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr size_t read_bytes = 64 << 10;

// Beast's parser, collecting into plain strings.
template <bool is_request>
class Collector final : public http::basic_parser<is_request> {
 public:
  explicit Collector(uint64_t max_body_bytes) {
    this->header_limit(max_head_bytes);
    this->body_limit(max_body_bytes);
  }

  std::string method;
  std::string target;
  int version = 0;
  unsigned status = 0;
  Fields headers;
  std::string body;

 private:
  void on_request_impl(http::verb, Text name, Text path, int number, error_code&) override {
    method = std::string(name);
    target = std::string(path);
    version = number;
  }
  void on_response_impl(int code, Text, int, error_code&) override { status = code; }
  void on_field_impl(http::field, Text name, Text value, error_code&) override {
    if (!this->is_header_done())
      headers[lower_case({name.data(), name.size()})] = std::string(value);
  }
  size_t on_body_impl(Text piece, error_code&) override {
    body.append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, error_code& error) override {
    return on_body_impl(piece, error);
  }
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

[[noreturn]] void refuse(error_code error, uint64_t max_body_bytes) {
  if (error == http::error::body_limit) {
    throw HttpError(413, fmt::format("the body is over the limit of {} bytes", max_body_bytes));
  }
  if (error == http::error::header_limit) {
    throw HttpError(431, fmt::format("the headers are over the limit of {} bytes", max_head_bytes));
  }
  throw HttpError(400, "the message is not HTTP/1.1: " + error.message());
}

std::string header_lines(const Fields& headers) {
  std::string lines;
  for (const auto& [name, value] : headers) {
    const std::string line = fmt::format("{}: {}", name, value);
    if (line.find_first_of("\r\n") != std::string::npos) throw Error("a header has a line break");
    lines += line + "\r\n";
  }
  return lines;
}

}  // namespace

// Parses one more piece of a message, or else reads more of it.
template <class Parser>
void MessageReader::advance(Parser& parser, Connection::Clock::time_point deadline) {
  error_code error;
  if (!unparsed_.empty()) {
    unparsed_.erase(0, parser.put(boost::asio::buffer(unparsed_), error));
    if (!error) return;
    if (error != http::error::need_more) refuse(error, max_body_bytes_);
    // Beast bounds neither a chunk's size line nor the trailers.
    if (unparsed_.size() > max_head_bytes) refuse(http::error::header_limit, max_body_bytes_);
  }
  std::array<char, read_bytes> piece;
  const size_t size = connection_.read_some(piece, deadline);
  unparsed_.append(piece.data(), size);
  if (size > 0) return;
  if (!parser.is_header_done() || !parser.need_eof()) throw ConnectionError("closed early");
  parser.put_eof(error);
  if (error) throw ConnectionError("closed early");
}

MessageReader::Incoming MessageReader::read_request(Duration time,
                                                    const std::function<void(const Request&)>& vet,
                                                    BodyBudget::Claim& claim) {
  const auto deadline = Connection::Clock::now() + time;
  Collector<true> parser(max_body_bytes_);
  while (!parser.is_header_done()) advance(parser, deadline);
  Request request{.method = std::move(parser.method), .headers = std::move(parser.headers)};
  request.set_target(parser.target);
  vet(request);
  const uint64_t announced_bytes = parser.content_length().value_or(0);
  claim.grow_to(announced_bytes);
  parser.body.reserve(announced_bytes);
  if (request.headers.contains("expect")) {
    connection_.write("HTTP/1.1 100 Continue\r\n\r\n", time);
  }
  while (!parser.is_done()) {
    advance(parser, deadline);
    claim.grow_to(parser.body.size());
  }

  request.body = std::move(parser.body);
  const bool is_modern = parser.version >= 11;
  return {std::move(request), is_modern && parser.keep_alive(), is_modern};
}

Response MessageReader::read_response(Duration patience, const BodyReceiver& receive) {
  const auto deadline = Connection::Clock::now() + patience;
  while (true) {
    // RFC 9110 §15.2: informational responses may come first, asked for or not.
    Response response = read_any_response(deadline, patience, receive);
    if (response.status / 100 != 1) return response;
  }
}

Response MessageReader::read_any_response(Connection::Clock::time_point deadline, Duration patience,
                                          const BodyReceiver& receive) {
  Collector<false> parser(receive ? UINT64_MAX : max_body_bytes_);
  while (!parser.is_done()) {
    advance(parser,
            receive && parser.is_header_done() ? Connection::Clock::now() + patience : deadline);
    if (parser.body.size() > max_body_bytes_) refuse(http::error::body_limit, max_body_bytes_);
    const bool passes_on = receive && parser.status / 100 == 2 && !parser.body.empty();
    if (passes_on && !receive(std::exchange(parser.body, {}))) break;
  }
  return {.status = parser.status,
          .content_type = parser.headers["content-type"],
          .body = std::move(parser.body),
          .headers = std::move(parser.headers)};
}

std::string request_head(const Request& request, std::string_view host) {
  return fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n{}\r\n", request.method,
                     request.target(), host, request.body.size(), header_lines(request.headers));
}

std::string response_head(const Response& response, bool chunked, bool keep_alive) {
  Fields headers = response.headers;
  headers["content-type"] = response.content_type;
  if (chunked) headers["transfer-encoding"] = "chunked";
  if (!response.produce) headers["content-length"] = std::to_string(response.body.size());
  if (!keep_alive) headers["connection"] = "close";
  const std::string reason(http::obsolete_reason(http::int_to_status(response.status)));
  return fmt::format("HTTP/1.1 {} {}\r\n{}\r\n", response.status, reason, header_lines(headers));
}

std::string chunk(std::string_view bytes) {
  return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
}

}  // namespace leasehold::api
