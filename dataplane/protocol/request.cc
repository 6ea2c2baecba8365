#include "dataplane/protocol/request.h"

namespace leasehold {

Drop parse_request(const Snapshot& snapshot, Bytes frame, uint16_t port, ParsedLayout& layout,
                   Request& request) {
  if (const Drop drop = layout.parse(snapshot, frame, nullptr); failed(drop)) return drop;
  request.set_snapshot(snapshot);
  return layout.datagram.family == Family::v4
             ? read_request<Family::v4>(frame.data(), port, layout, request)
             : read_request<Family::v6>(frame.data(), port, layout, request);
}

Drop find_subnet_and_link(Request& request) {
  return request.family() == Family::v4 ? find_link<Family::v4>(request, no_subnet)
                                        : find_link<Family::v6>(request, no_subnet);
}

// The answer goes to giaddr or to the sender, so that is who must be listed.
bool may_query(const Request& request) {
  const bool has_giaddr = request.family() == Family::v4 && request.v4.giaddr();
  const Address asker = has_giaddr ? request.v4.giaddr() : request.datagram().from.address;
  return std::ranges::any_of(request.topology->may_query,
                             [&](Range allowed) { return allowed.contains(asker); });
}

}  // namespace leasehold
