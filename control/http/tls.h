#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

struct ssl_st;
struct ssl_ctx_st;

// All use of OpenSSL. It never sees a socket, so it neither blocks nor raises SIGPIPE.

namespace leasehold::http {

// The server's side of one connection. Throws ConnectionError once that has failed.
class TlsSession {
 public:
  // False while it needs more from the peer.
  bool shake_hands();
  // None while it needs more from the peer; 0 at the end of the stream.
  std::optional<size_t> decrypt(std::span<char> into);
  void encrypt(std::string_view bytes);
  void close();

  void feed(std::string_view from_peer);
  std::string take_for_peer();

 private:
  friend class TlsContext;
  explicit TlsSession(ssl_ctx_st* context);

  void throw_unless_waiting(int result) const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

// TLS 1.2 or later. Threads may share it. The files are PEM, and a bad one is an Error.
class TlsContext {
 public:
  static TlsContext for_server(const std::string& certificate_file, const std::string& key_file);
  // Any of the files may be empty.
  static TlsContext for_client(const std::string& ca_file, const std::string& certificate_file,
                               const std::string& key_file);

  TlsSession accept() const;
  // Gives a client's certificates to a context of libcurl's, which is to reach `host`, a name or an
  // address. False if that fails.
  bool configure(ssl_ctx_st* other, const std::string& host) const;

 private:
  TlsContext();

  void identify(const std::string& certificate_file, const std::string& key_file);

  std::shared_ptr<ssl_ctx_st> context_;
};

std::string sha256_hex(std::string_view text);

// The time it takes tells nothing of where the two differ.
bool is_same_secret(std::string_view a, std::string_view b);

}  // namespace leasehold::http
