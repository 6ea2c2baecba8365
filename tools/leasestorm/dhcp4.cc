#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/shapes.h"
#include "tools/leasestorm/stencil.h"

namespace leasehold::storm {
namespace {

constexpr uint16_t server_port = 67, client_port = 68;
constexpr uint8_t boot_request = 1, boot_reply = 2, ethernet = 1;
constexpr uint16_t broadcast_flag = 0x8000;
constexpr uint32_t magic_cookie = 0x63825363;
constexpr size_t min_message_size = 300;  // RFC 1542 §2.1
constexpr size_t message_start = headers_size(Family::v4);

// RFC 3046: code and length of a circuit-id for the switch port, and a remote-id for the switch.
constexpr uint16_t circuit_id_head = 0x01'04, remote_id_head = 0x02'04;

namespace field {
constexpr size_t xid = 4, ciaddr = 12, yiaddr = 16, giaddr = 24, chaddr = 28, sname = 44,
                 file = 108, cookie = 236, options = 240;
}

namespace option {
constexpr uint8_t pad = 0, requested_address = 50, lease_time = 51, overload = 52, type = 53,
                  server_id = 54, wanted = 55, max_size = 57, vendor_class = 60, client_id = 61,
                  user_class = 77, relay_agent = 82, architecture = 93, network_interface = 94,
                  uuid = 97, end = 255;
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

void put(Writer& out, uint8_t code, Bytes value) {
  if (!value.empty()) out.u8(code).u8(value.size()).bytes(value);
}

// What all clients of one shape send at one step, with blanks for the rest.
struct Form {
  Form() = default;
  Form(const Traits& traits, Step step, bool relayed) : frame(max_request_size) {
    Writer out(&frame[message_start]);
    const bool broadcast = !uses_its_address(step) && traits.wants_broadcast;
    out.u8(boot_request).u8(ethernet).u8(sizeof(Mac)).u8(relayed ? 1 : 0);
    out.u32(0).u16(0).u16(broadcast ? broadcast_flag : 0).zeros(field::cookie - field::ciaddr);
    out.u32(magic_cookie).u8(option::type).u8(1).u8(type_of(step));
    if (uses_its_address(step)) address = message_start + field::ciaddr;
    if (names_the_address(step)) address = blank(out.u8(option::requested_address).u8(4), 4);
    if (names_the_server(step)) server_id = blank(out.u8(option::server_id).u8(4), 4);
    if (traits.sends_client_id) {
      client_id_mac = blank(out.u8(option::client_id).u8(7).u8(ethernet), sizeof(Mac));
    }
    if (wants_options(step)) write_wishes(out, traits);
    if (relayed) {
      circuit_id = blank(out.u8(option::relay_agent).u8(12).u16(circuit_id_head), 4);
      remote_id = blank(out.u16(remote_id_head), 4);
    }
    out.u8(option::end);
    const uint8_t* end = std::max(out.at(), &frame[message_start + min_message_size]);
    const Endpoint from{{}, Address::v4(0), relayed ? server_port : client_port};
    frame.resize(seal_datagram(frame.data(), end, from, {{}, Address::v4(0), server_port}));
  }

  void write_wishes(Writer& out, const Traits& traits) {
    put(out, option::wanted, traits.wanted_v4);
    if (!traits.is_firmware()) return;
    put(out, option::vendor_class, bytes_of(traits.vendor_class));
    put(out, option::user_class, bytes_of(traits.user_class));
    put(out, option::network_interface, traits.network_interface);
    out.u8(option::max_size).u8(2).u16(1472);
    out.u8(option::architecture).u8(2).u16(traits.architecture);
    uuid_mac = blank(out.u8(option::uuid).u8(17).u8(0).bytes(uuid_head), sizeof(Mac));
  }

  Stencil::Blank blank(Writer& out, size_t size) const {
    return out.zeros(size).at() - size - frame.data();
  }

  Buffer frame;
  Stencil::Blank address{}, server_id{}, client_id_mac{}, uuid_mac{}, circuit_id{}, remote_id{};
};

bool is_client_id(Bytes value, Mac mac) {
  return value.size() == 7 && value[0] == ethernet && Mac::from(&value[1]) == mac;
}

bool is_relay_agent(Bytes value, uint32_t client, uint32_t link) {
  return value.size() == 12 && load_be16(value.data()) == circuit_id_head &&
         load_be32(&value[2]) == client && load_be16(&value[6]) == remote_id_head &&
         load_be32(&value[8]) == link;
}

struct Options {
  Bytes type, lease_time, overload, server_id, client_id, relay_agent;

  // False if an option overruns the area, or the end option is missing.
  bool gather(Bytes area) {
    while (!area.empty() && area[0] != option::end) {
      if (area[0] == option::pad) {
        area = area.subspan(1);
        continue;
      }
      if (area.size() < 2 || area.size() < 2U + area[1]) return false;
      keep(area[0], area.subspan(2, area[1]));
      area = area.subspan(2U + area[1]);
    }
    return !area.empty();
  }

  void keep(uint8_t code, Bytes value) {
    switch (code) {
      case option::type: type = value; break;
      case option::lease_time: lease_time = value; break;
      case option::overload: overload = value; break;
      case option::server_id: server_id = value; break;
      case option::client_id: client_id = value; break;
      case option::relay_agent: relay_agent = value; break;
      default: break;
    }
  }
};

std::optional<Options> read_options(Bytes message) {
  Options options;
  if (load_be32(&message[field::cookie]) != magic_cookie) return std::nullopt;
  if (!options.gather(message.subspan(field::options))) return std::nullopt;
  const uint8_t overload = options.overload.empty() ? 0 : options.overload[0];
  if ((overload & 1) != 0 && !options.gather(message.subspan(field::file, 128)))
    return std::nullopt;
  if ((overload & 2) != 0 && !options.gather(message.subspan(field::sname, 64)))
    return std::nullopt;
  return options;
}

class Dhcp4 final : public Dialect {
 public:
  explicit Dhcp4(const Plan& plan) : plan_(plan) {
    for (unsigned shape = 0; shape < shape_count; ++shape) {
      for (unsigned step = 0; step < step_count; ++step) {
        forms_[shape][step] = Form(traits_of(shape), static_cast<Step>(step), plan.relayed());
      }
    }
  }

  [[gnu::flatten]] size_t write(const Request& request, FrameSpace frame) const override {
    const Form& form = forms_[plan_.shape_of(request.client)][static_cast<size_t>(request.step)];
    const Mac mac = plan_.mac_of(request.client);
    Stencil out(form.frame, frame);
    out.u32(message_start + field::xid, request.xid);
    out.mac(message_start + field::chaddr, mac);
    out.mac(form.client_id_mac, mac);
    out.mac(form.uuid_mac, mac);
    out.u32(form.address, request.address.as_v4());
    if (names_the_server(request.step))
      out.u32(form.server_id, load_be32(request.server_id.data()));
    if (plan_.relayed()) {
      out.u32(message_start + field::giaddr, giaddr_of(request.client).as_v4());
      out.u32(form.circuit_id, request.client);
      out.u32(form.remote_id, plan_.link_of(request.client));
    }
    const auto [from, to] = route(request);
    out.seal(from, to);
    return form.frame.size();
  }

  [[gnu::flatten]] std::optional<Reply> read(const Datagram& datagram) const override {
    const Bytes message = datagram.payload;
    if (datagram.from.port != server_port || !datagram.from.address.is_v4()) return std::nullopt;
    if (message.size() < field::options) return Reply{.violation = Violation::malformed};
    const Mac mac = Mac::from(&message[field::chaddr]);
    const auto client = plan_.client_with(mac);
    if (message[0] != boot_reply || !client) return std::nullopt;

    Reply reply{.mac = mac, .client = *client, .xid = load_be32(&message[field::xid])};
    const auto options = read_options(message);
    if (!options || !read_answer(message, *options, reply)) {
      reply.violation = Violation::malformed;
    } else if (!echoes_hold(message, *options, reply)) {
      reply.violation = Violation::wrong_echo;
    } else if (!is_well_addressed(datagram.to, reply)) {
      reply.violation = Violation::wrong_destination;
    }
    return reply;
  }

 private:
  Address giaddr_of(uint32_t client) const {
    return plan_.relayed() ? plan_.relay_of(plan_.link_of(client)) : Address::v4(0);
  }

  std::pair<Endpoint, Endpoint> route(const Request& request) const {
    if (plan_.relayed()) {
      return {{plan_.relay_mac, plan_.source_of(plan_.link_of(request.client)), server_port},
              {request.server_mac, plan_.server, server_port}};
    }
    const Mac mac = plan_.mac_of(request.client);
    if (uses_its_address(request.step)) {
      const Address server = Address::v4(load_be32(request.server_id.data()));
      return {{mac, request.address, client_port}, {request.server_mac, server, server_port}};
    }
    return {{mac, Address::v4(0), client_port}, {broadcast_mac, Address::v4(~0U), server_port}};
  }

  // False if something is missing that RFC 2131 §4.3.1, table 3, requires.
  static bool read_answer(Bytes message, const Options& options, Reply& reply) {
    if (options.type.size() != 1 || options.server_id.size() != 4) return false;
    reply.server_id = options.server_id;
    switch (options.type[0]) {
      case type::offer: reply.kind = Reply::Kind::offer; break;
      case type::ack: reply.kind = Reply::Kind::ack; break;
      case type::nak: reply.kind = Reply::Kind::nak; return true;
      default: return false;
    }
    const uint32_t yiaddr = load_be32(&message[field::yiaddr]);
    if (yiaddr == 0 || options.lease_time.size() != 4) return false;
    reply.address = Address::v4(yiaddr);
    reply.lease_time_s = load_be32(options.lease_time.data());
    return true;
  }

  bool echoes_hold(Bytes message, const Options& options, const Reply& reply) const {
    if (load_be32(&message[field::giaddr]) != giaddr_of(reply.client).as_v4()) return false;
    // Servers older than RFC 6842 leave the client-id out.
    if (!options.client_id.empty() && !is_client_id(options.client_id, reply.mac)) {
      return false;
    }
    if (!plan_.relayed()) return options.relay_agent.empty();
    return is_relay_agent(options.relay_agent, reply.client, plan_.link_of(reply.client));
  }

  // RFC 2131 §4.1. Some servers answer a relayed renewal at the client's own address.
  bool is_well_addressed(const Endpoint& to, const Reply& reply) const {
    if (!plan_.relayed()) {
      return to.port == client_port && (to.mac == reply.mac || to.mac == broadcast_mac);
    }
    if (to.port == client_port) return to.address == reply.address;
    return to.port == server_port && to.address == giaddr_of(reply.client);
  }

  const Plan& plan_;
  std::array<std::array<Form, step_count>, shape_count> forms_;
};

}  // namespace

std::unique_ptr<Dialect> make_dhcp4(const Plan& plan) { return std::make_unique<Dhcp4>(plan); }

}  // namespace leasehold::storm
