#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace leasehold {

// Why a frame got no answer. This one list feeds the counters, the trace and the manual.
enum class Drop : uint8_t {
  none,
  truncated_frame,
  not_dhcp,
  bad_ip_header,
  fragment,
  bad_checksum,
  unserved_vlan,
  not_for_us,
  short_message,
  long_message,
  not_a_request,
  bad_hardware_length,
  bad_option,
  unknown_message_type,
  leasequery,
  bad_leasequery,
  bad_request_state,
  no_identity,
  bad_relay,
  relay_too_deep,
  missing_server_id,
  unexpected_server_id,
  unexpected_ia,
  too_many_ias,
  client_unicast,
  unknown_link,
  link_was_split,
  no_server_address,
  other_server,
  unknown_client,
  unmanaged_address,
  not_holder,
  nothing_to_confirm,
  bootp_disabled,
  bootp_stranger,
  ignored,
  too_many_classes,
  too_many_tag_sets,
  proxy_only,
  no_boot_file,
  no_pool,
  not_known,
  pool_full,
  reserved_address_busy,
  address_withheld,
  no_quorum,
  too_many_leases,
  address_unavailable,
  lease_time_over,
  reply_too_large,
  not_serving,
  client_too_fast,
  switch_port_too_fast,
  overloaded,
  probes_busy,
  store_busy,
  store_stalled,
  searching,
  probing,
  fetching_relay_data,
  reconfiguring,
  awaiting_standbys,
  out_of_memory,
  count_,
};

struct DropText {
  Drop drop;
  std::string_view name;
  std::string_view meaning;
};

inline constexpr size_t drop_count = static_cast<size_t>(Drop::count_);

// clang-format off
inline constexpr std::array<DropText, drop_count> drop_texts{{
    {Drop::none, "none", "Not dropped."},
    {Drop::truncated_frame, "truncated-frame", "The frame is shorter than its headers say."},
    {Drop::not_dhcp, "not-dhcp", "It is not UDP to a DHCP server's port."},
    {Drop::bad_ip_header, "bad-ip-header", "The IP header has a wrong version, length or address."},
    {Drop::fragment, "fragment", "It is an IP fragment; requests are not reassembled."},
    {Drop::bad_checksum, "bad-checksum", "The IP or UDP checksum is wrong."},
    {Drop::unserved_vlan, "unserved-vlan", "The port has no interface for the frame's VLAN."},
    {Drop::not_for_us, "not-for-us", "It is sent to an address that this host does not have."},
    {Drop::short_message, "short-message", "The DHCP message is shorter than its fixed header."},
    {Drop::long_message, "long-message", "The frame is longer than 1,522 bytes."},
    {Drop::not_a_request, "not-a-request", "It is a message that only servers send."},
    {Drop::bad_hardware_length, "bad-hardware-length", "hlen is above 16."},
    {Drop::bad_option, "bad-option", "An option overruns its field or has an impossible length."},
    {Drop::unknown_message_type, "unknown-message-type", "The message type is not served."},
    {Drop::leasequery, "leasequery", "It is a leasequery, and `[leasequery]` does not allow its sender."},
    {Drop::bad_leasequery, "bad-leasequery", "A leasequery lacks its relay, client-id or single query key."},
    {Drop::bad_request_state, "bad-request-state", "The message must name an address, and names none."},
    {Drop::no_identity, "no-identity", "It has no usable hardware address, client-id or DUID."},
    {Drop::bad_relay, "bad-relay", "A Relay-forward holds no message, or giaddr is not unicast."},
    {Drop::relay_too_deep, "relay-too-deep", "It passed through more than 32 relays."},
    {Drop::missing_server_id, "missing-server-id", "This DHCPv6 message must name a server."},
    {Drop::unexpected_server_id, "unexpected-server-id", "This DHCPv6 message must name no server."},
    {Drop::unexpected_ia, "unexpected-ia", "An Information-request asks for addresses."},
    {Drop::too_many_ias, "too-many-ias", "It holds more than 16 IAs."},
    {Drop::client_unicast, "client-unicast", "A DHCPv6 client sent it to a unicast address."},
    {Drop::unknown_link, "unknown-link", "No `[[subnet]]` covers the relay's or the interface's address."},
    {Drop::link_was_split, "link-was-split", "A change put the lease on another link than its client, which may use it to its end."},
    {Drop::no_server_address, "no-server-address", "The interface has no address to answer from."},
    {Drop::other_server, "other-server", "The client chose another server."},
    {Drop::unknown_client, "unknown-client", "A client with no record asks to keep an address."},
    {Drop::unmanaged_address, "unmanaged-address", "The address is in no pool and reserved for nobody."},
    {Drop::not_holder, "not-holder", "It releases or declines an address that it does not hold."},
    {Drop::nothing_to_confirm, "nothing-to-confirm", "A Confirm lists no address."},
    {Drop::bootp_disabled, "bootp-disabled", "It is BOOTP, and the subnet's `bootp` is off."},
    {Drop::bootp_stranger, "bootp-stranger", "It is BOOTP from a machine with no reserved address."},
    {Drop::ignored, "ignored", "The client's host or class has `ignore` set."},
    {Drop::too_many_classes, "too-many-classes", "The client is in more than 64 classes."},
    {Drop::too_many_tag_sets, "too-many-tag-sets", "Option lines with more than 64 sets of tags apply to the client."},
    {Drop::proxy_only, "proxy-only", "A `proxy` subnet and port 4011 answer only firmware that asks what to boot."},
    {Drop::no_boot_file, "no-boot-file", "A proxy's boot profile has no file for the client's architecture."},
    {Drop::no_pool, "no-pool", "The link has no pool for this client, and no address is reserved for it."},
    {Drop::not_known, "not-known", "The pools are `known-only`, and no `[[host]]` matches."},
    {Drop::pool_full, "pool-full", "Every address of the pools is taken, or `max-leases` is reached."},
    {Drop::reserved_address_busy, "reserved-address-busy", "The host's address is still leased to another machine, quarantined, or a relay's."},
    {Drop::address_withheld, "address-withheld", "A dead node of the cluster may be serving the address to another machine."},
    {Drop::no_quorum, "no-quorum", "Without etcd, a node serves only reserved hosts and the leases that it knows."},
    {Drop::too_many_leases, "too-many-leases", "The client already holds 8 leases of this kind on the link."},
    {Drop::address_unavailable, "address-unavailable", "The client may not have the address that it asks for."},
    {Drop::lease_time_over, "lease-time-over", "It renews a draining lease after the end that it was last told."},
    {Drop::reply_too_large, "reply-too-large", "The reply would not fit in one frame."},
    {Drop::not_serving, "not-serving", "The server is starting or stopping."},
    {Drop::client_too_fast, "client-too-fast", "The client sent more requests in this second than `client-rate` allows."},
    {Drop::switch_port_too_fast, "switch-port-too-fast", "The switch port sent more requests in this second than `switch-port-rate` allows."},
    {Drop::overloaded, "overloaded", "The disk is behind, and more urgent requests go first."},
    {Drop::probes_busy, "probes-busy", "More new clients wait than can be probed for, so those that ask again go first."},
    {Drop::store_busy, "store-busy", "Too many changes or replies are waiting for the disk."},
    {Drop::store_stalled, "store-stalled", "The reply waited too long for the disk."},
    {Drop::searching, "searching", "The search for an unused address took too long."},
    {Drop::probing, "probing", "Probing found no unused address in time."},
    {Drop::fetching_relay_data, "fetching-relay-data", "A unicast renewal waited too long for its switch port to be read from the store."},
    {Drop::reconfiguring, "reconfiguring", "It waited too long for a configuration change to finish."},
    {Drop::awaiting_standbys, "awaiting-standbys", "A standby did not confirm in time that the address's last lease has ended."},
    {Drop::out_of_memory, "out-of-memory", "The lease table could not grow in time."},
}};
// clang-format on

static_assert([] {
  for (size_t i = 0; i < drop_count; ++i) {
    if (static_cast<size_t>(drop_texts[i].drop) != i) return false;
  }
  return true;
}());

constexpr std::string_view to_string(Drop drop) {
  return drop_texts[static_cast<size_t>(drop)].name;
}

// Tells the compiler which way is the packet path, where it would guess the other.
constexpr bool failed(Drop drop) { return __builtin_expect(drop != Drop::none, false); }

// These pass by themselves, so the frame is held aside and tried again before it is dropped.
constexpr bool is_passing(Drop drop) { return drop >= Drop::searching; }

}  // namespace leasehold
