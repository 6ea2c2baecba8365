#include "control/http/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <system_error>

#include "control/http/connection.h"

namespace leasehold::http {
namespace {

// Also empties this thread's queue of errors, which would mislead the next call.
std::string take_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

void require(bool done) {
  if (!done) throw ConnectionError("TLS: " + take_reason());
}

void require_file(int result, const std::string& file, std::string_view content) {
  if (result == 1) return;
  throw Error(fmt::format("{}: {}; give a PEM file with {}", file, take_reason(), content));
}

std::array<uint8_t, SHA256_DIGEST_LENGTH> digest(std::string_view text) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> hash{};
  require(SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(), hash.data()) !=
          nullptr);
  return hash;
}

}  // namespace

TlsSession::TlsSession(SSL_CTX* context) : ssl_(SSL_new(context), SSL_free) {
  require(ssl_ != nullptr);
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  require(SSL_get_rbio(ssl_.get()) != nullptr && SSL_get_wbio(ssl_.get()) != nullptr);
}

bool TlsSession::shake_hands() {
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_.get());
  if (result != 1) throw_unless_waiting(result);
  return result == 1;
}

std::optional<size_t> TlsSession::decrypt(std::span<char> into) {
  ERR_clear_error();
  size_t size = 0;
  const int result = SSL_read_ex(ssl_.get(), into.data(), into.size(), &size);
  if (result == 1) return size;
  if (SSL_get_error(ssl_.get(), result) == SSL_ERROR_ZERO_RETURN) return 0;
  throw_unless_waiting(result);
  return std::nullopt;
}

void TlsSession::encrypt(std::string_view bytes) {
  size_t size = 0;
  require(SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &size) == 1);
}

void TlsSession::close() { SSL_shutdown(ssl_.get()); }

void TlsSession::feed(std::string_view from_peer) {
  size_t size = 0;
  require(BIO_write_ex(SSL_get_rbio(ssl_.get()), from_peer.data(), from_peer.size(), &size) == 1);
}

std::string TlsSession::take_for_peer() {
  BIO* output = SSL_get_wbio(ssl_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

void TlsSession::throw_unless_waiting(int result) const {
  require(SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ);
}

TlsContext::TlsContext() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  require(context_ != nullptr);
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);
  // OpenSSL would ask the terminal for the passphrase of a key.
  SSL_CTX_set_default_passwd_cb(context_.get(), [](char*, int, int, void*) { return -1; });
}

void TlsContext::identify(const std::string& certificate_file, const std::string& key_file) {
  constexpr std::string_view key = "the certificate's private key, without a passphrase";
  SSL_CTX* context = context_.get();
  require_file(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()),
               certificate_file, "the certificate, then its chain");
  require_file(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM), key_file,
               key);
  require_file(SSL_CTX_check_private_key(context), key_file, key);
}

TlsContext TlsContext::for_server(const std::string& certificate_file,
                                  const std::string& key_file) {
  TlsContext tls;
  tls.identify(certificate_file, key_file);
  return tls;
}

TlsContext TlsContext::for_client(const std::string& ca_file, const std::string& certificate_file,
                                  const std::string& key_file) {
  TlsContext tls;
  SSL_CTX* context = tls.context_.get();

  if (ca_file.empty()) {
    require(SSL_CTX_set_default_verify_paths(context) == 1);
  } else {
    require_file(SSL_CTX_load_verify_file(context, ca_file.c_str()), ca_file,
                 "the certificates to trust");
  }
  if (!certificate_file.empty())
    tls.identify(certificate_file, key_file.empty() ? certificate_file : key_file);
  return tls;
}

TlsSession TlsContext::accept() const {
  TlsSession session(context_.get());
  SSL_set_accept_state(session.ssl_.get());
  return session;
}

bool TlsContext::configure(SSL_CTX* other, const std::string& host) const {
  SSL_CTX* own = context_.get();
  SSL_CTX_set_min_proto_version(other, TLS1_2_VERSION);
  SSL_CTX_set_options(other, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_keylog_callback(other, nullptr);  // libcurl would write the keys to $SSLKEYLOGFILE
  SSL_CTX_set1_cert_store(other, SSL_CTX_get_cert_store(own));
  if (X509* certificate = SSL_CTX_get0_certificate(own)) {
    STACK_OF(X509)* chain = nullptr;
    SSL_CTX_get0_chain_certs(own, &chain);
    if (SSL_CTX_use_cert_and_key(other, certificate, SSL_CTX_get0_privatekey(own), chain, 1) != 1)
      return false;
  }
  X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(other);
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1 ||
         X509_VERIFY_PARAM_set1_host(checks, host.c_str(), 0) == 1;
}

std::string sha256_hex(std::string_view text) {
  return fmt::format("{:02x}", fmt::join(digest(text), ""));
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return CRYPTO_memcmp(digest(a).data(), digest(b).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace leasehold::http
