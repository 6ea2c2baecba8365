#include "control/api/browsers.h"

#include "lease-db/address.h"

namespace leasehold::api {
namespace {

// A site can point its own name at 127.0.0.1, and then read as if it were the status page.
bool may_be_rebound(std::string_view host) {
  const std::string name = lower_case(host.substr(0, host.rfind(':')));
  return name.find('.') != std::string::npos && !name.starts_with('[') &&
         !name.ends_with(".localhost") && !Address::parse(name);
}

}  // namespace

void refuse_foreign_sites(const Request& request) {
  // Browsers name the origin of every request but a GET, and the status page only reads.
  if (request.method != "GET" && request.headers.contains("origin"))
    throw HttpError(403, "a web page may only read through the socket; use leasectl for changes");
  const auto host = request.headers.find("host");
  if (host != request.headers.end() && may_be_rebound(host->second))
    throw HttpError(403, "the socket answers to no domain name; send \"Host: localhost\"");
}

}  // namespace leasehold::api
