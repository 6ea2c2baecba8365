#include "tools/leasestorm/dialect.h"

namespace leasehold::storm {
namespace {

constexpr size_t payload_size = 300;  // As the least DHCPv4 message.
constexpr uint32_t mark = 0x6563'686f;
constexpr uint32_t unassigned_network = 0xf000'0000;  // RFC 1112 §4: no link has it.

namespace field {
constexpr size_t mark = 0, client = 4, xid = 8, step = 12, end = 13;
}

// Datagrams to the server's port that answer themselves when they come back: the first of a turn
// as an offer, the second as an ACK.
class Echo final : public Dialect {
 public:
  explicit Echo(const Plan& plan) : plan_(plan) {}

  size_t write(const Request& request, FrameSpace frame) const override {
    Writer out(&frame[headers_size(plan_.family)]);
    out.u32(mark).u32(request.client).u32(request.xid).u8(static_cast<uint8_t>(request.step));
    out.zeros(payload_size - field::end);
    const uint16_t port = plan_.family == Family::v4 ? 67 : 547;
    return seal_datagram(frame.data(), out.at(),
                         {plan_.relay_mac, plan_.source_of(plan_.link_of(request.client)), port},
                         {request.server_mac, plan_.server, port});
  }

  std::optional<Reply> read(const Datagram& datagram) const override {
    const Bytes payload = datagram.payload;
    if (payload.size() != payload_size || load_be32(&payload[field::mark]) != mark) {
      return std::nullopt;
    }
    const uint32_t client = load_be32(&payload[field::client]);
    if (client >= plan_.clients) return std::nullopt;
    const bool first = Step{payload[field::step]} == Step::discover;
    return Reply{.kind = first ? Reply::Kind::offer : Reply::Kind::ack,
                 .mac = plan_.mac_of(client),
                 .client = client,
                 .xid = load_be32(&payload[field::xid]),
                 .address = Address::v4(unassigned_network + client)};
  }

 private:
  const Plan& plan_;
};

}  // namespace

std::unique_ptr<Dialect> make_echo(const Plan& plan) { return std::make_unique<Echo>(plan); }

}  // namespace leasehold::storm
