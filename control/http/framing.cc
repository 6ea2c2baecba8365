#include "control/http/framing.h"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/text.h"

namespace leasehold::http {
namespace {

namespace beast = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr size_t read_bytes = 64 << 10;

[[noreturn]] void refuse(error_code error, uint64_t max_body_bytes) {
  if (error == beast::error::body_limit) {
    throw HttpError(413, fmt::format("the body is over the limit of {} bytes", max_body_bytes));
  }
  if (error == beast::error::header_limit) {
    throw HttpError(431, fmt::format("the headers are over the limit of {} bytes", max_head_bytes));
  }
  throw HttpError(400, "the message is not HTTP/1.1: " + error.message());
}

}  // namespace

// Beast's parser, collecting into plain strings.
class RequestParser final : public beast::basic_parser<true> {
 public:
  explicit RequestParser(uint64_t max_body_bytes) {
    header_limit(max_head_bytes);
    body_limit(max_body_bytes);
  }

  std::string method;
  std::string target;
  int version = 0;
  Fields headers;
  std::string body;

 private:
  void on_request_impl(beast::verb, Text name, Text path, int number, error_code&) override {
    method = std::string(name);
    target = std::string(path);
    version = number;
  }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_field_impl(beast::field, Text name, Text value, error_code&) override {
    if (!is_header_done()) headers[lower_case({name.data(), name.size()})] = std::string(value);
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

// Parses one more piece of a request, or else reads more of it.
void RequestReader::advance(RequestParser& parser, HttpConnection::Clock::time_point deadline) {
  error_code error;
  if (!unparsed_.empty()) {
    unparsed_.erase(0, parser.put(boost::asio::buffer(unparsed_), error));
    if (!error) return;
    if (error != beast::error::need_more) refuse(error, max_body_bytes_);
    // Beast bounds neither a chunk's size line nor the trailers.
    if (unparsed_.size() > max_head_bytes) refuse(beast::error::header_limit, max_body_bytes_);
  }
  std::array<char, read_bytes> piece;
  const size_t size = connection_.read_some(piece, deadline);
  unparsed_.append(piece.data(), size);
  if (size == 0) throw ConnectionError("closed early");
}

RequestReader::Incoming RequestReader::read_request(
    Duration time, const std::function<void(const HttpRequest&)>& authorize,
    BodyBudget::Claim& claim) {
  const auto deadline = HttpConnection::Clock::now() + time;
  RequestParser parser(max_body_bytes_);
  while (!parser.is_header_done()) advance(parser, deadline);
  HttpRequest request{.method = std::move(parser.method), .headers = std::move(parser.headers)};
  request.set_target(parser.target);
  authorize(request);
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

std::string response_head(const HttpResponse& response, bool chunked, bool keep_alive) {
  Fields headers = response.headers;
  headers["content-type"] = response.content_type;
  if (chunked) headers["transfer-encoding"] = "chunked";
  if (!response.produce) headers["content-length"] = std::to_string(response.body.size());
  if (!keep_alive) headers["connection"] = "close";
  const std::string reason(beast::obsolete_reason(beast::int_to_status(response.status)));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  for (const auto& [name, value] : headers) head += header_line(name, value) + "\r\n";
  return head + "\r\n";
}

std::string chunk(std::string_view bytes) {
  return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
}

}  // namespace leasehold::http
