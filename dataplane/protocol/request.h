#pragma once

#include "dataplane/leases/client.h"
#include "dataplane/snapshot/snapshot.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/dhcp4.h"
#include "dataplane/wire/dhcp6.h"
#include "dataplane/wire/dns_name.h"

namespace leasehold {

// A frame that is parsed and traced to its link and client. It is large, and meant to be reused.
struct Request {
  Datagram datagram;
  const Topology* topology = nullptr;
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
  NameBuffer name;

  Family family() const { return datagram.family(); }
  uint8_t type() const {
    return family() == Family::v4 ? static_cast<uint8_t>(v4.type())
                                  : static_cast<uint8_t>(v6.type());
  }
};

// All that can be told without a lease table, and so on any worker. It takes three steps, between
// which a burst prefetches.
Drop parse_request(const Snapshot& snapshot, Bytes frame, uint16_t port, Request& request);
Drop find_subnet(Request& request);
Drop find_link(Request& request);

// For a request that parse_request() has found to be a leasequery.
bool may_query(const Request& request);

// Each family's part of them.
Drop parse_request4(Request& request);
Drop parse_request6(Request& request, Bytes server_duid);
const Subnet* find_subnet4(const Request& request);
const Subnet* find_subnet6(const Request& request);
Drop check_link4(const Request& request);
Drop check_link6(const Request& request);

}  // namespace leasehold
