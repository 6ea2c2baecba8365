#include "control/http/client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <exception>
#include <system_error>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"
#include "control/http/unix_socket.h"

namespace leasehold::http {

namespace {

constexpr size_t max_response_bytes = size_t{1} << 30;
constexpr long transfer_buffer_bytes = 256 << 10;
// libcurl 7.88 can miss its own timer for trying a name's next address.
constexpr Duration connect_poll_interval{50};

void* new_multi_handle() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_multi_init();
}

}  // namespace

// One request and its response.
class HttpClient::Transfer {
 public:
  Transfer(const HttpClient& client, CURLM* multi, const HttpRequest& request,
           const BodyReceiver& receive)
      : client_(client), multi_(multi), receive_(receive) {
    set_destination();
    set_request(request);
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    set(CURLOPT_PREREQDATA, this);
    set(
        CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) {
          static_cast<Transfer*>(self)->is_connected_ = true;
          return CURL_PREREQFUNC_OK;
        });
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t size, void* self) {
          return static_cast<Transfer*>(self)->take({bytes, size}) ? size : CURL_WRITEFUNC_ERROR;
        });
    curl_multi_add_handle(multi_, easy_.get());
  }
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }

  // libcurl's own timeouts bound a whole transfer, and these bound its pauses.
  HttpResponse run(Duration timeout, const std::stop_token& stop) {
    using Steady = std::chrono::steady_clock;
    const std::stop_callback interrupt(stop, [this] { curl_multi_wakeup(multi_); });
    // libcurl shares this among a name's addresses, so that a dead one leaves time for the next.
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(timeout.count()));
    Steady::time_point deadline = Steady::now() + timeout;
    for (curl_off_t before = 0; is_running();) {
      if (const curl_off_t now = progress(); std::exchange(before, now) != now)
        deadline = Steady::now() + timeout;
      const Duration left = std::chrono::ceil<Duration>(deadline - Steady::now());
      if (stop.stop_requested()) fail("interrupted");
      if (left <= Duration::zero()) fail("timed out");
      const Duration wait = is_connected_ ? left : std::min(left, connect_poll_interval);
      curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr);
    }
    return finish();
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode code = curl_easy_setopt(easy_.get(), option, value);
    if (code != CURLE_OK) throw Error(fmt::format("libcurl: {}", curl_easy_strerror(code)));
  }

  template <class Value>
  Value get(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  void set_destination() {
    set(CURLOPT_URL, client_.endpoint_ ? client_.place_.c_str() : "http://localhost");
    if (!client_.endpoint_) set(CURLOPT_UNIX_SOCKET_PATH, client_.place_.c_str());
    set(CURLOPT_PROXY, "");  // else the environment could send tokens elsewhere
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // a name lookup that hangs is not waited for
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, transfer_buffer_bytes);
    if (!client_.tls_) return;
    // The TlsContext alone says whom to trust, and checks the name.
    set(CURLOPT_SSL_VERIFYHOST, 0L);
    set(CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_NO_PARTIALCHAIN});
    set(CURLOPT_CAINFO, nullptr);
    set(CURLOPT_CAPATH, nullptr);
    set(CURLOPT_SSL_CTX_DATA, &client_);
    set(
        CURLOPT_SSL_CTX_FUNCTION, +[](CURL*, void* context, void* data) {
          const auto& client = *static_cast<const HttpClient*>(data);
          const bool is_set =
              client.tls_->configure(static_cast<ssl_ctx_st*>(context), client.endpoint_->host);
          return is_set ? CURLE_OK : CURLE_SSL_CERTPROBLEM;
        });
  }

  // A header with no value keeps libcurl from sending its own.
  void set_request(const HttpRequest& request) {
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_REQUEST_TARGET, request.target().c_str());
    if (request.method != "GET") {
      set(CURLOPT_POSTFIELDS, request.body.data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    }
    Fields headers = request.headers;
    for (const char* name : {"accept", "content-type", "expect"}) headers.try_emplace(name);
    for (const auto& [name, value] : headers)
      headers_.reset(curl_slist_append(headers_.release(), header_line(name, value).c_str()));
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  // No exception may pass through libcurl.
  bool take(std::string_view piece) try {
    if (receive_ && get<long>(CURLINFO_RESPONSE_CODE) / 100 == 2) {
      streamed_bytes_ += std::ssize(piece);
      has_hung_up_ = !receive_(piece);
      return !has_hung_up_;
    }
    if (response_.body.size() + piece.size() > max_response_bytes) fail("it is over 1 GiB");
    response_.body += piece;
    return true;
  } catch (...) {
    thrown_ = std::current_exception();
    return false;
  }

  bool is_running() {
    int transfers = 0;
    const CURLMcode code = curl_multi_perform(multi_, &transfers);
    if (code != CURLM_OK) fail(curl_multi_strerror(code));
    return transfers != 0;
  }

  curl_off_t progress() const {
    return (is_connected_ ? 1 : 0) + get<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + streamed_bytes_;
  }

  HttpResponse finish() {
    int more = 0;
    const CURLcode code = curl_multi_info_read(multi_, &more)->data.result;
    if (thrown_) std::rethrow_exception(thrown_);
    if (code != CURLE_OK && !has_hung_up_) fail(cause_of(code));
    response_.status = static_cast<unsigned>(get<long>(CURLINFO_RESPONSE_CODE));
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, header)) != nullptr;)
      response_.headers[lower_case(header->name)] = header->value;
    response_.content_type = response_.headers["content-type"];
    return std::move(response_);
  }

  // libcurl's texts for a refused connection and a timeout tell the time, and so would never
  // repeat.
  std::string cause_of(CURLcode code) const {
    if (code == CURLE_OPERATION_TIMEDOUT) return "timed out";
    const int os_error = static_cast<int>(get<long>(CURLINFO_OS_ERRNO));
    if (code == CURLE_COULDNT_CONNECT && os_error != 0)
      return std::generic_category().message(os_error);
    const std::string text = to_printable(
        bytes_of(error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(code)));
    return code == CURLE_PEER_FAILED_VERIFICATION ? "the certificate is not trusted: " + text
                                                  : text;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    const std::string& place = client_.place_;
    if (is_connected_)
      throw Error(
          fmt::format("{}: no whole answer from the server ({}); see its log", place, cause));
    if (!client_.endpoint_) connect_unix(place);  // its Error says what to do
    throw Error(fmt::format("{}: cannot connect ({}); check the URL{} and the server", place, cause,
                            client_.tls_ ? ", the CA file" : ""));
  }

  const HttpClient& client_;
  CURLM* const multi_;
  const BodyReceiver& receive_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};

  HttpResponse response_;
  bool is_connected_ = false;
  bool has_hung_up_ = false;
  curl_off_t streamed_bytes_ = 0;
  std::exception_ptr thrown_;
};

KeptConnection::KeptConnection()
    : multi_(new_multi_handle(), [](void* multi) { curl_multi_cleanup(multi); }) {}

HttpClient::HttpClient(HttpEndpoint endpoint, Duration timeout)
    : place_(endpoint.origin()), timeout_(timeout), endpoint_(std::move(endpoint)) {
  if (!endpoint_->tls) return;
  tls_ =
      TlsContext::for_client(endpoint_->ca_file, endpoint_->certificate_file, endpoint_->key_file);
}

HttpResponse HttpClient::send(const HttpRequest& request, const BodyReceiver& receive,
                              const std::stop_token& stop) const {
  const KeptConnection connection;
  return Transfer(*this, connection.multi_.get(), request, receive).run(timeout_, stop);
}

HttpResponse HttpClient::send_on(KeptConnection& connection, const HttpRequest& request,
                                 Duration timeout) const {
  return Transfer(*this, connection.multi_.get(), request, {}).run(timeout, {});
}

}  // namespace leasehold::http
