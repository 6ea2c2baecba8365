#include "dataplane/protocol/boot.h"
#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/reply4.h"

namespace leasehold {
namespace {

bool serves_strangers(const Subnet& subnet) {
  if (subnet.pools.empty()) return !subnet.known_only;
  return !std::ranges::all_of(subnet.pools, &Pool::known_only);
}

}  // namespace

// PXE 2.1 §2.2: another server gives the address. We offer the boot file alone, and confirm it on
// port 4011. No lease is read or changed, and the request for the address is never answered.
[[gnu::cold, gnu::noinline]] Verdict serve_proxy4(const Exchange& exchange) {
  const Request& request = exchange.request;
  const Type4 type = request.v4.type();
  const bool is_boot_service = request.datagram.to.port == udp_port::boot_service;
  const bool is_expected =
      is_boot_service ? type == Type4::request || type == Type4::inform : type == Type4::discover;
  if (!is_expected || !request.client.boot.is_firmware()) return Drop::proxy_only;

  const Subnet& subnet = *request.subnet;
  if (!subnet.cidr.address) return Drop::unknown_link;
  if (request.client.host == nullptr && !serves_strangers(subnet)) return Drop::not_known;
  if (BootFile(profile_for(request, subnet), request, subnet).empty()) return Drop::no_boot_file;
  return write_reply4(
      request,
      {.type = is_boot_service ? Type4::ack : Type4::offer, .place = {&subnet}, .is_proxy = true},
      exchange.out);
}

}  // namespace leasehold
