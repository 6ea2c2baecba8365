#include "tools/leasestorm/client_types.h"
#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/packet_template.h"

namespace leasehold::storm {
namespace {

constexpr uint16_t client_port = 546, server_port = 547;
constexpr Address all_servers_and_relays(Uint128{0xff02} << 112 | 0x1'0002);
constexpr uint16_t ethernet = 1;
constexpr uint32_t intel_enterprise = 343;
constexpr uint32_t iaid = 1;
constexpr size_t header_size = 4, relay_header_size = 34, ia_size = 12, ia_address_size = 24;
constexpr size_t max_duid_size = 130;  // RFC 8415 §11.1

namespace option {
constexpr uint16_t client_id = 1, server_id = 2, ia_na = 3, ia_address = 5, wanted = 6,
                   elapsed_time = 8, relay_message = 9, user_class = 15, vendor_class = 16,
                   interface_id = 18, client_fqdn = 39, architecture = 61, network_interface = 62,
                   client_link_layer = 79;
}

namespace type {
constexpr uint8_t solicit = 1, advertise = 2, request = 3, renew = 5, reply = 7, release = 8,
                  decline = 9, relay_forward = 12, relay_reply = 13;
}

uint8_t type6_of(Step step) {
  switch (step) {
    case Step::discover: return type::solicit;
    case Step::renew: return type::renew;
    case Step::release: return type::release;
    case Step::decline: return type::decline;
    default: return type::request;
  }
}

void put_option(FrameWriter& out, uint16_t code, Bytes value) {
  out.u16(code).u16(value.size()).bytes(value);
}

// What all machines of one variant send to one server at one step, with blanks for the rest.
struct RequestForm6 : TemplateFrame {
  RequestForm6() = default;
  RequestForm6(const Variant& variant, const ClientMessage& request, bool relayed) {
    FrameWriter out = begin(Family::v6);
    uint8_t* inner = relayed ? write_relay_forward(out, variant.circuit) : nullptr;
    write_message(out, variant, request);
    if (relayed) store_be16(inner - 2, out.at() - inner);
    finish_frame(out.at(), Family::v6, relayed ? server_port : client_port, server_port);
  }

  // Returns where the client's message begins.
  uint8_t* write_relay_forward(FrameWriter& out, const CircuitFormat& circuit) {
    link = blank(out.u8(type::relay_forward).u8(0), sizeof(Address));
    peer = blank(out, sizeof(Address));
    out.u16(option::interface_id).u16(circuit.size()).bytes(bytes_of(circuit.head));
    port = blank(out, 4);
    out.bytes(bytes_of(circuit.tail));
    out.u16(option::client_link_layer).u16(2 + sizeof(Mac)).u16(ethernet);
    relayed_mac = blank(out, sizeof(Mac));
    return out.u16(option::relay_message).u16(0).at();
  }

  void write_message(FrameWriter& out, const Variant& variant, const ClientMessage& request) {
    const Bytes duid_head = variant.traits.duid_head;
    type_and_xid = blank(out, header_size);
    out.u16(option::client_id).u16(duid_head.size() + sizeof(Mac)).bytes(duid_head);
    duid_mac = blank(out, sizeof(Mac));
    out.u16(option::elapsed_time).u16(2).u16(0);
    if (request.step == Step::discover) {
      out.u16(option::ia_na).u16(ia_size).u32(iaid).zeros(8);
    } else {
      put_option(out, option::server_id, request.server_id);
      out.u16(option::ia_na).u16(ia_size + 4 + ia_address_size).u32(iaid).zeros(8);
      address = blank(out.u16(option::ia_address).u16(ia_address_size), sizeof(Address));
      out.zeros(8);
    }
    if (request.step != Step::release && request.step != Step::decline) write_wishes(out, variant);
  }

  void write_wishes(FrameWriter& out, const Variant& variant) {
    const ClientProfile& traits = variant.traits;
    put_option(out, option::wanted, traits.wanted_v6);
    if (const Bytes head = bytes_of(variant.name_head); !head.empty()) {
      // RFC 4704 §4: no flags, and a partial name of one label.
      out.u16(option::client_fqdn).u16(2 + head.size() + 4).u8(0).u8(head.size() + 4).bytes(head);
      name_tail = blank(out, 4);
    }
    if (const Bytes name = bytes_of(traits.vendor_class); !name.empty()) {
      out.u16(option::vendor_class).u16(6 + name.size()).u32(intel_enterprise);
      out.u16(name.size()).bytes(name);
      out.u16(option::architecture).u16(2).u16(traits.architecture);
      put_option(out, option::network_interface, traits.network_interface);
    }
    if (const Bytes name = bytes_of(traits.user_class); !name.empty()) {
      out.u16(option::user_class).u16(2 + name.size()).u16(name.size()).bytes(name);
    }
  }

  TemplateField link{}, peer{}, port{}, relayed_mac{}, type_and_xid{}, duid_mac{}, address{},
      name_tail{};
};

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
struct ParsedReply6 {
  Address link, peer;
  Bytes interface_id;
  uint8_t type = 0;
  uint32_t xid = 0;
  Bytes client_id, server_id, ia;
};

// Returns the message inside, which is empty if the Relay-reply is malformed.
Bytes unwrap(Bytes relay_reply, ParsedReply6& message) {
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

bool read_message(Bytes bytes, ParsedReply6& message) {
  if (!bytes.empty() && bytes[0] == type::relay_reply) bytes = unwrap(bytes, message);
  if (bytes.size() < header_size) return false;
  message.type = bytes[0];
  message.xid = load_be32(bytes.data()) & 0xff'ffff;
  const auto keep = [&](uint16_t code, Bytes value) {
    if (code == option::client_id) message.client_id = value;
    if (code == option::server_id) message.server_id = value;
    if (code == option::ia_na) message.ia = value;
  };
  return for_each_option(bytes.subspan(header_size), keep);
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
  explicit Dhcp6(const LoadPlan& plan) : plan_(plan), machines_(plan) { forget_forms(); }

  [[gnu::flatten]] size_t write(const ClientMessage& request, FrameSpace frame) override {
    const SimulatedMachine machine = machines_[request.client];
    const RequestForm6& form = form_for(request, machine);
    PacketTemplate<Family::v6> out(form, frame);
    out.u32(form.type_and_xid, uint32_t{type6_of(request.step)} << 24 | request.xid);
    out.mac(form.duid_mac, machine.mac);
    out.address(form.address, request.address);
    out.u32(form.name_tail, machine.name_tail);
    if (!plan_.relayed()) {
      return out.finish_frame(machine.mac, link_local_of(machine.mac),
                              multicast_mac_of(all_servers_and_relays), all_servers_and_relays);
    }
    out.address(form.link, plan_.relay_of(machine.link));
    out.address(form.peer, link_local_of(machine.mac));
    out.u32(form.port, machine.port);
    out.mac(form.relayed_mac, machine.mac);
    return out.finish_frame(plan_.relay_mac, plan_.source_of(machine.link), request.server_mac,
                            plan_.server);
  }

  [[gnu::flatten]] bool read(const ReceivedDatagram& datagram, Reply& reply) const override {
    if (datagram.from.port != server_port || datagram.from.address.is_v4()) return false;
    if (!datagram.payload.empty() && datagram.payload[0] == type::relay_forward) return false;
    ParsedReply6 message;
    if (!read_message(datagram.payload, message)) return reply.breaks(Violation::malformed);
    if (message.client_id.size() < sizeof(Mac)) return false;
    reply.mac = Mac::from(message.client_id.last(sizeof(Mac)).data());
    const auto client = plan_.client_with(reply.mac);
    if (!client) return false;

    reply.client = *client;
    reply.xid = message.xid;
    const SimulatedMachine machine = machines_[*client];
    const UdpEndpoint sender = sender_of(machine);
    if (!read_answer(message, reply)) return reply.breaks(Violation::malformed);
    if (!echoes_hold(message, machine)) return reply.breaks(Violation::wrong_echo);
    return (datagram.to.address == sender.address && datagram.to.port == sender.port) ||
           reply.breaks(Violation::wrong_destination);
  }

 private:
  UdpEndpoint sender_of(const SimulatedMachine& machine) const {
    if (plan_.relayed()) return {plan_.relay_mac, plan_.source_of(machine.link), server_port};
    return {machine.mac, link_local_of(machine.mac), client_port};
  }

  // Forms hold the server's DUID, so they are made when it is known.
  const RequestForm6& form_for(const ClientMessage& request, const SimulatedMachine& machine) {
    if (request.step != Step::discover && !equal(request.server_id, server_id_)) [[unlikely]] {
      server_id_.assign(request.server_id.begin(), request.server_id.end());
      forget_forms();
    }
    RequestForm6& form = forms_[static_cast<size_t>(request.step)][machine.variant];
    if (form.frame().empty()) [[unlikely]]
      make(form, request, machine);
    return form;
  }

  [[gnu::noinline]] void make(RequestForm6& form, const ClientMessage& request,
                              const SimulatedMachine& machine) const {
    form = RequestForm6(machines_.variants()[machine.variant], request, plan_.relayed());
  }

  [[gnu::noinline]] void forget_forms() {
    for (auto& forms : forms_) forms.assign(machines_.variants().size(), {});
  }

  // False if a client would discard the message (RFC 8415 §16.3, §16.10).
  static bool read_answer(const ParsedReply6& message, Reply& reply) {
    if (message.type != type::advertise && message.type != type::reply) return false;
    if (message.server_id.empty() || message.server_id.size() > max_duid_size) return false;
    reply.kind = message.type == type::advertise ? Reply::Kind::offer : Reply::Kind::ack;
    reply.server_id = message.server_id;
    return read_lease(message.ia, reply);
  }

  bool echoes_hold(const ParsedReply6& message, const SimulatedMachine& machine) const {
    const Variant& variant = machines_.variants()[machine.variant];
    if (!is_identifier(message.client_id, variant.traits.duid_head, machine.mac)) return false;
    if (!message.ia.empty() && load_be32(message.ia.data()) != iaid) return false;
    if (!plan_.relayed()) return !message.peer;
    // RFC 8415 §19.3.
    return message.link == plan_.relay_of(machine.link) &&
           message.peer == link_local_of(machine.mac) &&
           variant.circuit.matches(message.interface_id, machine.port);
  }

  const LoadPlan& plan_;
  SimulatedMachines machines_;
  Buffer server_id_;
  std::array<std::vector<RequestForm6>, step_count> forms_;  // Then by variant.
};

}  // namespace

std::unique_ptr<Dialect> make_dhcp6(const LoadPlan& plan) { return std::make_unique<Dhcp6>(plan); }

}  // namespace leasehold::storm
