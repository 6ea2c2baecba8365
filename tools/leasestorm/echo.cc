#include "tools/leasestorm/dialect.h"
#include "tools/leasestorm/packet_template.h"

namespace leasehold::storm {
namespace {

constexpr size_t payload_size = 300;  // As the least DHCPv4 message.
constexpr uint32_t mark = 0x6563'686f;
constexpr uint32_t unassigned_network = 0xf000'0000;  // RFC 1112 §4: no link has it.

namespace field {
constexpr size_t mark = 0, client = 4, xid = 8, step = 12;
}

struct EchoForm : TemplateFrame {
  explicit EchoForm(Family family) {
    const uint16_t port = family == Family::v4 ? 67 : 547;
    finish_frame(begin(family).u32(mark).zeros(payload_size - sizeof mark).at(), family, port,
                 port);
  }
};

// Datagrams to the server's port that answer themselves when they come back: the first of a turn
// as an offer, the second as an ACK.
template <Family family>
class EchoDialect final : public Dialect {
 public:
  explicit EchoDialect(const LoadPlan& plan) : plan_(plan) {}

  [[gnu::flatten]] size_t write(const ClientMessage& request, FrameSpace frame) override {
    PacketTemplate<family> out(form_, frame);
    out.u32(headers_size(family) + field::client, request.client);
    out.u32(headers_size(family) + field::xid, request.xid);
    out.u32(headers_size(family) + field::step, static_cast<uint32_t>(request.step));
    return out.finish_frame(plan_.relay_mac, plan_.source_of(plan_.link_of(request.client)),
                            request.server_mac, plan_.server);
  }

  bool read(const ReceivedDatagram& datagram, Reply& reply) const override {
    const Bytes payload = datagram.payload;
    if (payload.size() != payload_size || load_be32(&payload[field::mark]) != mark) return false;
    reply.client = load_be32(&payload[field::client]);
    const bool first = load_be32(&payload[field::step]) == static_cast<uint32_t>(Step::discover);
    reply.kind = first ? Reply::Kind::offer : Reply::Kind::ack;
    reply.mac = plan_.mac_of(reply.client);
    reply.xid = load_be32(&payload[field::xid]);
    reply.address = Address::v4(unassigned_network + reply.client);
    return reply.client < plan_.clients;
  }

 private:
  const LoadPlan& plan_;
  EchoForm form_{family};
};

}  // namespace

std::unique_ptr<Dialect> make_echo(const LoadPlan& plan) {
  if (plan.family == Family::v4) return std::make_unique<EchoDialect<Family::v4>>(plan);
  return std::make_unique<EchoDialect<Family::v6>>(plan);
}

}  // namespace leasehold::storm
