#include "tools/leasestorm/client_types.h"
#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/packet_template.h"

namespace leasehold::storm {
namespace {

constexpr uint16_t server_port = 67, client_port = 68;
constexpr uint8_t boot_request = 1, boot_reply = 2, ethernet = 1;
constexpr uint16_t broadcast_flag = 0x8000;
constexpr uint32_t magic_cookie = 0x63825363;
constexpr size_t min_message_size = 300;  // RFC 1542 §2.1
constexpr size_t message_start = headers_size(Family::v4);

// RFC 3046: a circuit-id for the switch port, and a remote-id for the switch.
constexpr uint8_t circuit_id_code = 1, remote_id_code = 2;
constexpr uint8_t switch_mac_head[] = {2, 0x53};

namespace field {
constexpr size_t xid = 4, ciaddr = 12, yiaddr = 16, giaddr = 24, chaddr = 28, sname = 44,
                 file = 108, cookie = 236, options = 240;
}

namespace option {
constexpr uint8_t pad = 0, host_name = 12, requested_address = 50, lease_time = 51, overload = 52,
                  type = 53, server_id = 54, wanted = 55, max_size = 57, vendor_class = 60,
                  client_id = 61, user_class = 77, relay_agent = 82, architecture = 93,
                  network_interface = 94, uuid = 97, end = 255;
}

namespace type {
constexpr uint8_t discover = 1, offer = 2, request = 3, decline = 4, ack = 5, nak = 6, release = 7;
}

uint8_t type_of(Step step) {
  switch (step) {
    case Step::discover: return type::discover;
    case Step::release: return type::release;
    case Step::decline: return type::decline;
    default: return type::request;
  }
}

// RFC 2131 §4.4.1, table 5.
bool uses_its_address(Step step) { return step == Step::renew || step == Step::release; }
bool names_the_address(Step step) { return step == Step::request || step == Step::decline; }
bool names_the_server(Step step) { return names_the_address(step) || step == Step::release; }
bool wants_options(Step step) { return step != Step::release && step != Step::decline; }

void put(FrameWriter& out, uint8_t code, Bytes value) {
  if (!value.empty()) out.u8(code).u8(value.size()).bytes(value);
}

// The link's number follows.
Bytes remote_id_head(const CircuitFormat& circuit) {
  return Bytes(switch_mac_head).first(circuit.is_text() ? sizeof switch_mac_head : 0);
}

// What all machines of one variant send at one step, with blanks for the rest.
struct RequestForm4 : TemplateFrame {
  RequestForm4(const Variant& variant, Step step, bool relayed) {
    const ClientProfile& traits = variant.traits;
    FrameWriter out = begin(Family::v4);
    const uint8_t* least_end = out.at() + min_message_size;
    const bool broadcast = !uses_its_address(step) && traits.wants_broadcast;
    out.u8(boot_request).u8(ethernet).u8(sizeof(Mac)).u8(relayed ? 1 : 0);
    out.u32(0).u16(0).u16(broadcast ? broadcast_flag : 0).zeros(field::cookie - field::ciaddr);
    out.u32(magic_cookie).u8(option::type).u8(1).u8(type_of(step));
    if (uses_its_address(step)) address = message_start + field::ciaddr;
    if (names_the_address(step)) address = put_blank(out, option::requested_address, {}, 4);
    if (names_the_server(step)) server_id = put_blank(out, option::server_id, {}, 4);
    if (!traits.client_id_head.empty())
      client_id_mac = put_blank(out, option::client_id, traits.client_id_head, sizeof(Mac));
    if (wants_options(step)) write_wishes(out, variant);
    if (relayed) write_relay_agent(out, variant.circuit);
    out.u8(option::end);
    finish_frame(std::max<const uint8_t*>(out.at(), least_end), Family::v4,
                 relayed ? server_port : client_port, server_port);
  }

  void write_wishes(FrameWriter& out, const Variant& variant) {
    const ClientProfile& traits = variant.traits;
    if (!variant.name_head.empty())
      name_tail = put_blank(out, option::host_name, bytes_of(variant.name_head), 4);
    put(out, option::wanted, traits.wanted_v4);
    put(out, option::vendor_class, bytes_of(traits.vendor_class));
    put(out, option::user_class, bytes_of(traits.user_class));
    if (traits.is_firmware()) put(out, option::network_interface, traits.network_interface);
    if (traits.max_message_size != 0) out.u8(option::max_size).u8(2).u16(traits.max_message_size);
    if (!traits.is_firmware()) return;
    out.u8(option::architecture).u8(2).u16(traits.architecture);
    uuid_mac = blank(out.u8(option::uuid).u8(17).u8(0).bytes(uuid_head()), sizeof(Mac));
  }

  void write_relay_agent(FrameWriter& out, const CircuitFormat& circuit) {
    uint8_t* value = out.u8(option::relay_agent).u8(0).at();
    port = blank(out.u8(circuit_id_code).u8(circuit.size()).bytes(bytes_of(circuit.head)), 4);
    out.bytes(bytes_of(circuit.tail));
    link = put_blank(out, remote_id_code, remote_id_head(circuit), 4);
    value[-1] = out.at() - value;
  }

  // An option that ends in a blank.
  TemplateField put_blank(FrameWriter& out, uint8_t code, Bytes head, size_t size) const {
    return blank(out.u8(code).u8(head.size() + size).bytes(head), size);
  }

  TemplateField address{}, server_id{}, client_id_mac{}, uuid_mac{}, name_tail{}, port{}, link{};
};

bool is_relay_agent(Bytes value, const CircuitFormat& circuit, const SimulatedMachine& machine) {
  const Bytes head = remote_id_head(circuit);
  const size_t circuit_size = circuit.size(), remote_size = head.size() + 4;
  if (value.size() != 2 + circuit_size + 2 + remote_size) return false;
  const Bytes remote = value.subspan(2 + circuit_size);
  return value[0] == circuit_id_code && value[1] == circuit_size &&
         circuit.matches(value.subspan(2, circuit_size), machine.port) &&
         remote[0] == remote_id_code && remote[1] == remote_size &&
         equal(remote.subspan(2, head.size()), head) &&
         load_be32(remote.last(4).data()) == machine.link;
}

// The options of a reply that are checked.
class ReplyOptions4 {
 public:
  bool read(Bytes message) {
    if (load_be32(&message[field::cookie]) != magic_cookie) return false;
    if (!gather(message.subspan(field::options))) return false;
    const Bytes value = (*this)[option::overload];
    const uint8_t overload = value.empty() ? 0 : value[0];
    return ((overload & 1) == 0 || gather(message.subspan(field::file, 128))) &&
           ((overload & 2) == 0 || gather(message.subspan(field::sname, 64)));
  }

  // Empty if the reply has none.
  Bytes operator[](uint8_t code) const {
    const uint8_t* option = found_[places[code]];
    return option != nullptr ? Bytes(option + 2, option[1]) : Bytes();
  }

 private:
  static constexpr std::array checked = {option::type,      option::lease_time,
                                         option::overload,  option::server_id,
                                         option::client_id, option::relay_agent};
  // By code. All others share place 0, which spares a branch on each option.
  static constexpr auto places = [] {
    std::array<uint8_t, 256> by_code{};
    for (size_t i = 0; i < checked.size(); ++i) by_code[checked[i]] = i + 1;
    return by_code;
  }();

  // False if an option overruns the area, or the end option is missing.
  bool gather(Bytes area) {
    for (size_t at = 0; at < area.size();) {
      if (area[at] == option::end) return true;
      if (area[at] == option::pad) {
        ++at;
        continue;
      }
      if (at + 2 > area.size()) return false;
      found_[places[area[at]]] = &area[at];
      at += 2 + area[at + 1];
    }
    return false;
  }

  std::array<const uint8_t*, checked.size() + 1> found_{};
};

class Dhcp4 final : public Dialect {
 public:
  explicit Dhcp4(const LoadPlan& plan) : plan_(plan), machines_(plan) {
    for (unsigned step = 0; step < step_count; ++step) {
      for (const Variant& variant : machines_.variants())
        forms_[step].emplace_back(variant, static_cast<Step>(step), plan.relayed());
    }
  }

  [[gnu::flatten]] size_t write(const ClientMessage& request, FrameSpace frame) override {
    const SimulatedMachine machine = machines_[request.client];
    const RequestForm4& form = forms_[static_cast<size_t>(request.step)][machine.variant];
    PacketTemplate<Family::v4> out(form, frame);
    out.u32(message_start + field::xid, request.xid);
    out.address(message_start + field::giaddr, giaddr_of(machine));
    out.mac(message_start + field::chaddr, machine.mac);
    out.mac(form.client_id_mac, machine.mac);
    out.mac(form.uuid_mac, machine.mac);
    out.u32(form.name_tail, machine.name_tail);
    out.address(form.address, request.address);
    if (names_the_server(request.step))
      out.u32(form.server_id, load_be32(request.server_id.data()));
    out.u32(form.port, machine.port);
    out.u32(form.link, machine.link);
    return send(out, request, machine);
  }

  [[gnu::flatten]] bool read(const ReceivedDatagram& datagram, Reply& reply) const override {
    const Bytes message = datagram.payload;
    if (datagram.from.port != server_port || !datagram.from.address.is_v4()) return false;
    if (message.size() < field::options) return reply.breaks(Violation::malformed);
    reply.mac = Mac::from(&message[field::chaddr]);
    const auto client = plan_.client_with(reply.mac);
    if (message[0] != boot_reply || !client) return false;

    reply.client = *client;
    reply.xid = load_be32(&message[field::xid]);
    const SimulatedMachine machine = machines_[*client];
    ReplyOptions4 options;
    if (!options.read(message) || !read_answer(message, options, reply))
      return reply.breaks(Violation::malformed);
    if (!echoes_hold(message, options, machine)) return reply.breaks(Violation::wrong_echo);
    return is_well_addressed(datagram.to, reply, machine) ||
           reply.breaks(Violation::wrong_destination);
  }

 private:
  Address giaddr_of(const SimulatedMachine& machine) const {
    return plan_.relayed() ? plan_.relay_of(machine.link) : Address::v4(0);
  }

  size_t send(PacketTemplate<Family::v4>& out, const ClientMessage& request,
              const SimulatedMachine& machine) const {
    if (plan_.relayed())
      return out.finish_frame(plan_.relay_mac, plan_.source_of(machine.link), request.server_mac,
                              plan_.server);
    if (uses_its_address(request.step)) {
      const Address server = Address::v4(load_be32(request.server_id.data()));
      return out.finish_frame(machine.mac, request.address, request.server_mac, server);
    }
    return out.finish_frame(machine.mac, Address::v4(0), broadcast_mac, Address::v4(~0U));
  }

  // False if something is missing that RFC 2131 §4.3.1, table 3, requires.
  static bool read_answer(Bytes message, const ReplyOptions4& options, Reply& reply) {
    if (options[option::type].size() != 1 || options[option::server_id].size() != 4) return false;
    reply.server_id = options[option::server_id];
    switch (options[option::type][0]) {
      case type::offer: reply.kind = Reply::Kind::offer; break;
      case type::ack: reply.kind = Reply::Kind::ack; break;
      case type::nak: reply.kind = Reply::Kind::nak; return true;
      default: return false;
    }
    const uint32_t yiaddr = load_be32(&message[field::yiaddr]);
    if (yiaddr == 0 || options[option::lease_time].size() != 4) return false;
    reply.address = Address::v4(yiaddr);
    reply.lease_time_s = load_be32(options[option::lease_time].data());
    return true;
  }

  bool echoes_hold(Bytes message, const ReplyOptions4& options,
                   const SimulatedMachine& machine) const {
    const Variant& variant = machines_.variants()[machine.variant];
    if (load_be32(&message[field::giaddr]) != giaddr_of(machine).as_v4()) return false;
    // Servers older than RFC 6842 leave the client-id out.
    if (!options[option::client_id].empty() &&
        !is_identifier(options[option::client_id], variant.traits.client_id_head, machine.mac)) {
      return false;
    }
    if (!plan_.relayed()) return options[option::relay_agent].empty();
    return is_relay_agent(options[option::relay_agent], variant.circuit, machine);
  }

  // RFC 2131 §4.1. Some servers answer a relayed renewal at the client's own address.
  bool is_well_addressed(const UdpEndpoint& to, const Reply& reply,
                         const SimulatedMachine& machine) const {
    if (!plan_.relayed()) {
      return to.port == client_port && (to.mac == reply.mac || to.mac == broadcast_mac);
    }
    if (to.port == client_port) return to.address == reply.address;
    return to.port == server_port && to.address == giaddr_of(machine);
  }

  const LoadPlan& plan_;
  SimulatedMachines machines_;
  std::array<std::vector<RequestForm4>, step_count> forms_;  // Then by variant.
};

}  // namespace

std::unique_ptr<Dialect> make_dhcp4(const LoadPlan& plan) { return std::make_unique<Dhcp4>(plan); }

}  // namespace leasehold::storm
