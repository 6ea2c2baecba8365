#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace leasehold::http {

// Where an HTTP server is, and how to trust it.
struct HttpEndpoint {
  bool tls = false;
  std::string host;  // a name or an address, without brackets
  uint16_t port = 0;
  std::string path = "/";  // as on the wire, with its query

  // PEM files. Without `ca_file` the system's authorities are trusted.
  std::string ca_file;
  std::string certificate_file;  // the client's own, for a server that asks
  std::string key_file;

  // http[s]://HOST[:PORT][/PATH]. A URL with a password in it is not accepted.
  static std::optional<HttpEndpoint> parse(std::string_view url);

  std::string authority() const;  // "[fd00::1]:8067"
  std::string origin() const;     // "https://[fd00::1]:8067"

  bool operator==(const HttpEndpoint&) const = default;
};

}  // namespace leasehold::http
