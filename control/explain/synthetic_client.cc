#include "control/explain/synthetic_client.h"

#include <fmt/core.h>

#include "control/explain/dry_run.h"

namespace leasehold::explain {
namespace {

constexpr uint8_t ethernet = 1;

Buffer joined(std::initializer_list<Bytes> parts) {
  Buffer whole;
  for (const Bytes part : parts) std::ranges::copy(part, std::back_inserter(whole));
  return whole;
}

Buffer be16(size_t number) {
  return {static_cast<uint8_t>(number >> 8), static_cast<uint8_t>(number)};
}

// An option with no value is left out, and a long one is split (RFC 3396).
Buffer tlv4(uint8_t code, Bytes value) {
  if (value.empty()) return {};
  const auto size = static_cast<uint8_t>(std::min<size_t>(value.size(), UINT8_MAX));
  return joined({Buffer{code, size}, value.first(size), tlv4(code, value.subspan(size))});
}

Buffer tlv6(uint16_t code, Bytes value) {
  return value.empty() ? Buffer() : joined({be16(code), be16(value.size()), value});
}

// An enterprise number, which nothing here reads, and then the rest.
Buffer of_enterprise(Bytes rest) { return rest.empty() ? Buffer() : joined({Buffer(4), rest}); }

Buffer counted6(std::string_view text) {
  return text.empty() ? Buffer() : joined({be16(text.size()), bytes_of(text)});
}

std::string vendor_class_of(const SyntheticClient& client) {
  using namespace architecture;
  if (!client.vendor_class.empty() || !client.architecture) return client.vendor_class;
  const uint16_t number = *client.architecture;
  const bool is_http = number == http_ia32 || number == http_x64 || number == http_arm64;
  return fmt::format("{}:Arch:{:05}:UNDI:003000", is_http ? "HTTPClient" : "PXEClient", number);
}

std::string_view user_class_of(const SyntheticClient& client) {
  if (!client.user_class.empty()) return client.user_class;
  return client.is_ipxe ? "iPXE" : "";
}

// RFC 3046 §2, RFC 3527 §3.
Buffer relay_information_of(const SyntheticClient& client) {
  Buffer selection(client.link_selection ? 4 : 0);
  if (client.link_selection) store_be32(selection.data(), client.link_selection.as_v4());
  return joined({tlv4(1, bytes_of(client.circuit_id)), tlv4(2, bytes_of(client.remote_id)),
                 tlv4(5, selection)});
}

Buffer duid_of(const SyntheticClient& client) {
  constexpr uint16_t duid_ll = 3;
  if (!client.identifier.empty()) return client.identifier;
  return joined({be16(duid_ll), be16(ethernet), client.mac.octets});
}

Buffer architecture_of(const SyntheticClient& client) {
  return client.architecture ? be16(*client.architecture) : Buffer();
}

// It asks for every option, so that the answer shows all that the machine could have.
Buffer discover(const SyntheticClient& client) {
  Buffer header(bootp::options);
  store(header.data(), std::array<uint8_t, 3>{bootp::request, ethernet, sizeof(Mac)});
  store_be32(&header[bootp::giaddr], client.relay.as_v4());
  store(&header[bootp::chaddr], client.mac);
  store_be32(&header[bootp::cookie], bootp::magic);
  Buffer asked;
  for (uint8_t code = 1; code != option4::end; ++code) {
    if (code != option4::boot_file || client.architecture || client.is_ipxe) asked.push_back(code);
  }
  const Buffer type = client.is_bootp ? Buffer() : Buffer{uint8_t(Type4::discover)};
  return joined(
      {header, tlv4(option4::message_type, type),
       tlv4(option4::hostname, bytes_of(client.hostname)), tlv4(option4::parameter_list, asked),
       tlv4(option4::max_size, be16(1500)),
       tlv4(option4::vendor_class, bytes_of(vendor_class_of(client))),
       tlv4(option4::architecture, architecture_of(client)),
       tlv4(option4::user_class, bytes_of(user_class_of(client))),
       tlv4(option4::client_id, client.identifier), tlv4(option4::machine_id, client.machine_id),
       tlv4(option4::ipxe, client.is_ipxe ? Buffer{177, 1, 1} : Buffer()),
       tlv4(option4::relay_information, relay_information_of(client)), Buffer{option4::end}});
}

Buffer solicit(const SyntheticClient& client) {
  constexpr uint16_t last_standard_option = 150;
  Buffer asked;
  for (uint16_t code = 1; code <= last_standard_option; ++code) {
    if (code != option6::boot_url || client.architecture || client.is_ipxe)
      asked = joined({asked, be16(code)});
  }
  return joined({Buffer{uint8_t(Type6::solicit), 0, 0, 0},
                 tlv6(option6::client_id, duid_of(client)),
                 tlv6(client.asks_for_prefix ? option6::ia_pd : option6::ia_na, Buffer(12)),
                 tlv6(option6::option_request, asked),
                 tlv6(option6::vendor_class, of_enterprise(counted6(vendor_class_of(client)))),
                 tlv6(option6::architectures, architecture_of(client)),
                 tlv6(option6::user_class, counted6(user_class_of(client)))});
}

Buffer relayed(Bytes message, const SyntheticClient& client) {
  Buffer header(RelayLayer::header_size);
  header[0] = uint8_t(Type6::relay_forward);
  client.relay.write_v6(&header[2]);
  return joined({header,
                 tlv6(option6::client_link_layer, joined({be16(ethernet), client.mac.octets})),
                 tlv6(option6::interface_id, bytes_of(client.circuit_id)),
                 tlv6(option6::remote_id, of_enterprise(bytes_of(client.remote_id))),
                 tlv6(option6::relay_message, message)});
}

}  // namespace

Buffer first_request(const SyntheticClient& client, const Attachment& attachment) {
  const uint16_t vlan = attachment.interface.vlan;
  if (client.family == Family::v4) {
    const Endpoint from{client.relay ? client.relay : Address::v4(0), client.mac,
                        udp_port::client4};
    return frame_of({from, {limited_broadcast, broadcast_mac, udp_port::server4}, vlan},
                    discover(client));
  }
  const Endpoint from{client.relay ? client.relay : Address(Uint128{0xfe80} << 112 | 2), client.mac,
                      udp_port::client6};
  const Endpoint all_servers{Address(Uint128{0xff02} << 112 | 0x10002), broadcast_mac,
                             udp_port::server6};
  return frame_of({from, all_servers, vlan},
                  client.relay ? relayed(solicit(client), client) : solicit(client));
}

}  // namespace leasehold::explain
