#pragma once

#include "dataplane/protocol/request_layout.h"

namespace leasehold {

// A frame that is parsed and traced to its link and client. It is meant to be reused.
struct Request {
  const RequestLayout* layout = nullptr;
  Headers headers;
  const Topology* topology = nullptr;  // these two stay from one frame to the next
  const TaggedOptions* tagged = nullptr;
  const Attachment* attachment = nullptr;
  const Link* link = nullptr;
  const Subnet* subnet = nullptr;  // of the link: the relay's, the client's own, or else the first
  bool unicast = false;            // to one of our addresses
  Address origin;                  // the relay's address on the client's link, if any
  Address subject;                 // the address that it names, if any
  Client client;
  Message4 v4;  // the one that family() tells
  Message6 v6;
  Memberships own_classes;  // if the client has more than its shape

  void set_snapshot(const Snapshot& snapshot) {
    topology = snapshot.topology.get();
    tagged = snapshot.tagged.get();
  }
  // The address that most likely tells its subnet, or none.
  Address location(Family its_family) const {
    const bool is_relayed = its_family == Family::v4 ? origin.low() != 0 : bool{origin};
    return is_relayed ? origin : subject;
  }
  Family family() const { return layout->datagram.family; }
  uint16_t to_port() const { return layout->datagram.to_port; }
  Datagram datagram() const { return headers.datagram(family()); }
  uint8_t type() const { return type(family()); }
  uint8_t type(Family its_family) const {
    return its_family == Family::v4 ? static_cast<uint8_t>(layout->v4.type)
                                    : static_cast<uint8_t>(layout->v6.type);
  }
};

// How far a request got before it was dropped or answered.
enum class Known : uint8_t { nothing, client, link };

// Each family's part of the steps below.
Drop read_request4(Request& request);
Drop read_request6(Request& request);
const Subnet* find_subnet4(const Request& request, const Subnet& likely);
const Subnet* find_subnet6(const Request& request, const Subnet& likely);
Drop select_link4(Request& request, const Subnet& likely);
Drop select_link6(Request& request, const Subnet& likely);

// All that can be told without a lease table, and so on any worker. It takes three steps, between
// which a burst prefetches. The layout must be that of the frame's shape, and outlive the request.
template <Family family>
Drop read_request(const uint8_t* frame, uint16_t port, const RequestLayout& layout,
                  Request& request) {
  constexpr bool v4 = family == Family::v4;
  Headers headers(frame, layout.datagram);
  request.layout = &layout;
  request.headers = headers;
  const size_t size = layout.datagram.payload.size;
  if (const Drop drop = v4 ? headers.check4(size) : headers.check6(size); failed(drop)) return drop;
  request.attachment = layout.datagram.has_tag()
                           ? request.topology->attachment(port, headers.vlan())
                           : request.topology->untagged_attachment(static_cast<uint8_t>(port));
  if (request.attachment == nullptr) [[unlikely]]
    return Drop::unserved_vlan;
  return v4 ? read_request4(request) : read_request6(request);
}

inline Drop set_subnet(Request& request, const Subnet* subnet) {
  request.subnet = subnet;
  if (subnet == nullptr) return Drop::unknown_link;
  request.link = subnet->link;
  if (subnet->policy.identify_by_id && request.client.id != 0) [[unlikely]]
    request.client.keyed_by_id = true;
  return Drop::none;
}

// `likely` is a guess, and is not retired.
template <Family family>
Drop find_link(Request& request, const Subnet& likely) {
  constexpr bool v4 = family == Family::v4;
  if (request.layout->may_select_link) [[unlikely]]
    return v4 ? select_link4(request, likely) : select_link6(request, likely);
  return set_subnet(request, v4 ? find_subnet4(request, likely) : find_subnet6(request, likely));
}

// The same steps, for those who take one frame at a time and remember no shapes.
Drop parse_request(const Snapshot& snapshot, Bytes frame, uint16_t port, ParsedLayout& layout,
                   Request& request);
Drop find_subnet_and_link(Request& request);

// For a request that the first step has found to be a leasequery.
bool may_query(const Request& request);

}  // namespace leasehold
