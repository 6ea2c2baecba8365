#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/shapes.h"

namespace leasehold::storm {
namespace {

constexpr uint16_t client_port = 546, server_port = 547;
constexpr Address all_servers_and_relays(Uint128{0xff02} << 112 | 0x1'0002);
constexpr uint16_t ethernet = 1, duid_ll = 3, duid_uuid = 4;
constexpr uint32_t intel_enterprise = 343;
constexpr uint32_t iaid = 1;
constexpr size_t header_size = 4, relay_header_size = 34, ia_size = 12, ia_address_size = 24;
constexpr size_t max_duid_size = 130;  // RFC 8415 §11.1

namespace option {
constexpr uint16_t client_id = 1, server_id = 2, ia_na = 3, ia_address = 5, wanted = 6,
                   elapsed_time = 8, relay_message = 9, user_class = 15, vendor_class = 16,
                   interface_id = 18, architecture = 61, network_interface = 62,
                   client_link_layer = 79;
}

namespace type {
constexpr uint8_t solicit = 1, advertise = 2, request = 3, renew = 5, reply = 7, release = 8,
                  decline = 9, relay_forward = 12, relay_reply = 13;
}

uint8_t type_of(Step step) {
  switch (step) {
    case Step::discover: return type::solicit;
    case Step::renew: return type::renew;
    case Step::release: return type::release;
    case Step::decline: return type::decline;
    default: return type::request;
  }
}

void put(Writer& out, uint16_t code, Bytes value) { out.u16(code).u16(value.size()).bytes(value); }

// What every client of a shape sends.
struct Template {
  Buffer duid_head;  // The MAC follows.
  Buffer options;
};

Buffer duid_head_of(const Traits& traits) {
  uint8_t space[max_duid_size];
  Writer out(space);
  traits.is_firmware() ? out.u16(duid_uuid).bytes(uuid_head) : out.u16(duid_ll).u16(ethernet);
  return {space, out.at()};
}

Buffer common_options(const Traits& traits) {
  uint8_t space[max_request_size];
  Writer out(space);
  put(out, option::wanted, traits.wanted_v6);
  if (const Bytes name = bytes_of(traits.vendor_class); !name.empty()) {
    out.u16(option::vendor_class).u16(6 + name.size()).u32(intel_enterprise);
    out.u16(name.size()).bytes(name);
    out.u16(option::architecture).u16(2).u16(traits.architecture);
    put(out, option::network_interface, traits.network_interface);
  }
  if (const Bytes name = bytes_of(traits.user_class); !name.empty()) {
    out.u16(option::user_class).u16(2 + name.size()).u16(name.size()).bytes(name);
  }
  return {space, out.at()};
}

// False if an option overruns the area.
bool for_each_option(Bytes area, auto visit) {
  while (area.size() >= 4) {
    const size_t size = load_be16(&area[2]);
    if (area.size() < 4 + size) return false;
    visit(load_be16(area.data()), area.subspan(4, size));
    area = area.subspan(4 + size);
  }
  return area.empty();
}

// A server's message, with what its Relay-reply said if it came in one.
struct Message {
  Address link, peer;
  Bytes interface_id;
  uint8_t type = 0;
  uint32_t xid = 0;
  Bytes client_id, server_id, ia;
};

// Returns the message inside, which is empty if the Relay-reply is malformed.
Bytes unwrap(Bytes relay_reply, Message& message) {
  if (relay_reply.size() < relay_header_size) return {};
  message.link = Address::v6(&relay_reply[2]);
  message.peer = Address::v6(&relay_reply[18]);
  Bytes inner;
  const auto keep = [&](uint16_t code, Bytes value) {
    if (code == option::interface_id) message.interface_id = value;
    if (code == option::relay_message) inner = value;
  };
  return for_each_option(relay_reply.subspan(relay_header_size), keep) ? inner : Bytes();
}

std::optional<Message> read_message(Bytes bytes) {
  Message message;
  if (!bytes.empty() && bytes[0] == type::relay_reply) bytes = unwrap(bytes, message);
  if (bytes.size() < header_size) return std::nullopt;
  message.type = bytes[0];
  message.xid = load_be32(bytes.data()) & 0xff'ffff;
  const auto keep = [&](uint16_t code, Bytes value) {
    if (code == option::client_id) message.client_id = value;
    if (code == option::server_id) message.server_id = value;
    if (code == option::ia_na) message.ia = value;
  };
  if (!for_each_option(bytes.subspan(header_size), keep)) return std::nullopt;
  return message;
}

// Takes the IA's live address, if it has one. False if the IA is malformed.
bool read_lease(Bytes ia, Reply& reply) {
  if (ia.empty()) return true;
  if (ia.size() < ia_size) return false;
  return for_each_option(ia.subspan(ia_size), [&](uint16_t code, Bytes value) {
    if (code != option::ia_address || value.size() < ia_address_size) return;
    if (const uint32_t valid_s = load_be32(&value[20]); valid_s != 0) {
      reply.address = Address::v6(value.data());
      reply.lease_time_s = valid_s;
    }
  });
}

class Dhcp6 final : public Dialect {
 public:
  explicit Dhcp6(const Plan& plan) : plan_(plan) {
    for (unsigned shape = 0; shape < shape_count; ++shape) {
      templates_[shape] = {duid_head_of(traits_of(shape)), common_options(traits_of(shape))};
    }
  }

  size_t write(const Request& request, FrameSpace frame) const override {
    Writer out(&frame[headers_size(Family::v6)]);
    plan_.relayed() ? write_relay_forward(out, request) : write_message(out, request);
    const Endpoint to = plan_.relayed() ? Endpoint{request.server_mac, plan_.server, server_port}
                                        : Endpoint{multicast_mac_of(all_servers_and_relays),
                                                   all_servers_and_relays, server_port};
    return seal_datagram(frame.data(), out.at(), sender_of(request.client), to);
  }

  std::optional<Reply> read(const Datagram& datagram) const override {
    if (datagram.from.port != server_port || datagram.from.address.is_v4()) return std::nullopt;
    if (!datagram.payload.empty() && datagram.payload[0] == type::relay_forward)
      return std::nullopt;
    const auto message = read_message(datagram.payload);
    if (!message) return Reply{.violation = Violation::malformed};
    if (message->client_id.size() < sizeof(Mac)) return std::nullopt;
    const Mac mac = Mac::from(message->client_id.last(sizeof(Mac)).data());
    const auto client = plan_.client_with(mac);
    if (!client) return std::nullopt;

    Reply reply{.mac = mac, .client = *client, .xid = message->xid};
    const Endpoint sender = sender_of(*client);
    if (!read_answer(*message, reply)) {
      reply.violation = Violation::malformed;
    } else if (!echoes_hold(*message, reply)) {
      reply.violation = Violation::wrong_echo;
    } else if (datagram.to.address != sender.address || datagram.to.port != sender.port) {
      reply.violation = Violation::wrong_destination;
    }
    return reply;
  }

 private:
  Endpoint sender_of(uint32_t client) const {
    if (plan_.relayed())
      return {plan_.relay_mac, plan_.source_of(plan_.link_of(client)), server_port};
    const Mac mac = plan_.mac_of(client);
    return {mac, link_local_of(mac), client_port};
  }

  void write_message(Writer& out, const Request& request) const {
    const Template& shape = templates_[plan_.shape_of(request.client)];
    out.u32(uint32_t{type_of(request.step)} << 24 | request.xid);
    out.u16(option::client_id).u16(shape.duid_head.size() + sizeof(Mac));
    out.bytes(shape.duid_head).mac(plan_.mac_of(request.client));
    out.u16(option::elapsed_time).u16(2).u16(0);
    if (request.step == Step::discover) {
      out.u16(option::ia_na).u16(ia_size).u32(iaid).zeros(8);
    } else {
      put(out, option::server_id, request.server_id);
      out.u16(option::ia_na).u16(ia_size + 4 + ia_address_size).u32(iaid).zeros(8);
      out.u16(option::ia_address).u16(ia_address_size).v6(request.address).zeros(8);
    }
    if (request.step != Step::release && request.step != Step::decline) out.bytes(shape.options);
  }

  void write_relay_forward(Writer& out, const Request& request) const {
    const Mac mac = plan_.mac_of(request.client);
    const uint32_t link = plan_.link_of(request.client);
    out.u8(type::relay_forward).u8(0).v6(plan_.relay_of(link)).v6(link_local_of(mac));
    out.u16(option::interface_id).u16(4).u32(link);
    out.u16(option::client_link_layer).u16(2 + sizeof(Mac)).u16(ethernet).mac(mac);
    uint8_t* inner = out.u16(option::relay_message).u16(0).at();
    write_message(out, request);
    store_be16(inner - 2, out.at() - inner);
  }

  // False if a client would discard the message (RFC 8415 §16.3, §16.10).
  static bool read_answer(const Message& message, Reply& reply) {
    if (message.type != type::advertise && message.type != type::reply) return false;
    if (message.server_id.empty() || message.server_id.size() > max_duid_size) return false;
    reply.kind = message.type == type::advertise ? Reply::Kind::offer : Reply::Kind::ack;
    reply.server_id = message.server_id;
    return read_lease(message.ia, reply);
  }

  bool echoes_hold(const Message& message, const Reply& reply) const {
    const Bytes duid_head = message.client_id.first(message.client_id.size() - sizeof(Mac));
    if (!equal(duid_head, templates_[plan_.shape_of(reply.client)].duid_head)) return false;
    if (!message.ia.empty() && load_be32(message.ia.data()) != iaid) return false;
    if (!plan_.relayed()) return !message.peer;
    // RFC 8415 §19.3.
    const uint32_t link = plan_.link_of(reply.client);
    return message.link == plan_.relay_of(link) && message.peer == link_local_of(reply.mac) &&
           message.interface_id.size() == 4 && load_be32(message.interface_id.data()) == link;
  }

  const Plan& plan_;
  std::array<Template, shape_count> templates_;
};

}  // namespace

std::unique_ptr<Dialect> make_dhcp6(const Plan& plan) { return std::make_unique<Dhcp6>(plan); }

}  // namespace leasehold::storm
