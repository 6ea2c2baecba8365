#include "control/daemon/api_url.h"

#include <unistd.h>

#include <climits>

#include "control/http/endpoint.h"

namespace leasehold::daemon {
namespace {

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : "";
}

}  // namespace

config::ClusterConfig cluster_with_api_url(const config::ServerConfig& settings) {
  config::ClusterConfig cluster = settings.cluster.value();
  if (!cluster.api_url.empty() || !settings.api) return cluster;
  const auto [address, port] = settings.api->listen;
  if (address.is_v4() ? address.as_v4() >> 24 == 127 : address == Address(1)) return cluster;
  const bool is_wildcard = address == Address() || address == Address::v4(0);
  const http::HttpEndpoint endpoint{.tls = !settings.api->files.certificate.empty(),
                                    .host = is_wildcard ? own_host_name() : to_string(address),
                                    .port = port};
  if (http::HttpEndpoint::parse(endpoint.origin())) cluster.api_url = endpoint.origin();
  return cluster;
}

}  // namespace leasehold::daemon
