#include "control/services/leasequery/answer.h"
#include "dataplane/protocol/reply6.h"
#include "dataplane/wire/dhcp6_writer.h"

namespace leasehold::services {
namespace {

// RFC 5007 §4.1.2.1.
constexpr uint8_t by_address = 1, by_client_id = 2;
constexpr size_t query_head_size = 17;  // the type and the link-address

constexpr size_t max_listed = 32;  // leases or links, so that they fit one frame

using Found6 = std::vector<const Binding*>;

Bytes duid_of(const Binding& binding) { return binding.row().attribute(Attribute::duid); }

// RFC 5007 §4.4.
class LeasequeryReply6 {
 public:
  LeasequeryReply6(const Query& query, Writer6& writer) : query_(query), writer_(writer) {}

  Status6 write(Bytes question) {
    Bytes address;
    Bytes duid;
    const auto note = [&](uint16_t code, Bytes value) {
      if (code == option6::ia_address) address = value;
      if (code == option6::client_id) duid = value;
    };
    if (question.size() < query_head_size ||
        !walk_options6(question.subspan(query_head_size), note))
      return Status6::malformed_query;
    const uint8_t type = question[0];
    if (type != by_address && type != by_client_id) return Status6::unknown_query_type;
    if (type == by_address ? address.size() < 24 : duid.empty()) return Status6::malformed_query;
    if (const Address named = Address::v6(&question[1])) {
      const Subnet* subnet = named.is_v4() ? nullptr : topology_.subnet_at(named);
      if (subnet == nullptr) return Status6::not_configured;
      link_ = subnet->link;
    }
    return type == by_address ? write_holder_of(Address::v6(address.data())) : write_client(duid);
  }

 private:
  const Subnet& subnet_of(const Binding& binding) const {
    return topology_.subnet_or_stray(binding.leased().address);
  }

  Status6 write_holder_of(Address address) {
    if (address.is_v4()) return Status6::not_configured;
    const Binding* binding = query_.bindings.at(address, query_.now);
    if (binding == nullptr)
      return link_ != nullptr || topology_.subnet_at(address) != nullptr ? Status6::success
                                                                         : Status6::not_configured;
    if (link_ == nullptr) link_ = subnet_of(*binding).link;
    return link_ == subnet_of(*binding).link ? write_client(duid_of(*binding)) : Status6::success;
  }

  Status6 write_client(Bytes duid) {
    Found6 found = query_.bindings.of_client(digest(duid), Family::v6, query_.now);
    std::erase_if(found, [&](const Binding* each) {
      return link_ != nullptr && subnet_of(*each).link != link_;
    });
    found.resize(std::min(found.size(), max_listed));
    std::vector<const Link*> links;
    Buffer link_addresses;
    for (const Binding* binding : found) {
      const Subnet& subnet = subnet_of(*binding);
      if (std::ranges::count(links, subnet.link) != 0) continue;
      links.push_back(subnet.link);
      link_addresses.resize(16 * links.size());
      subnet.cidr.address.write_v6(&link_addresses[16 * (links.size() - 1)]);
    }
    if (links.size() > 1) writer_.add(option6::client_links, link_addresses);
    if (links.size() == 1) write_client_data(found);
    return Status6::success;
  }

  // RFC 5007 §4.1.2.2.
  void write_client_data(const Found6& found) {
    writer_.open(option6::client_data);
    writer_.add(option6::client_id, duid_of(*found.front()));
    for (const Binding* binding : found) {
      const Prefix leased = binding->leased();
      const Ia ia{.is_prefix = leased.length != 0};
      std::array<uint8_t, 32> value{};
      write_lease(value.data(), leased, remaining(query_.now, binding->row().head().ends));
      writer_.add(ia.lease_code(), Bytes(value).first(ia.lease_size()));
    }
    std::array<uint8_t, 4> age{};
    store_be32(age.data(), query_.age_of(*found.front()));
    writer_.add(option6::last_transaction, age);
    writer_.close();
  }

  const Query& query_;
  const Topology& topology_ = *query_.snapshot.topology;
  Writer6& writer_;
  const Link* link_ = nullptr;  // that the answer is confined to
};

}  // namespace

Verdict answer6(const Query& query) {
  const Request& request = query.request;
  const std::optional<Bytes> question = request.v6.find(option6::query);
  if (request.v6.client_id().empty() || !question) return Drop::bad_leasequery;  // RFC 5007 §4.2.1

  const Interface& interface = request.attachment->interface;
  TemplateDraft draft;
  Writer6 writer(draft, payload_limit(Family::v6, interface.mtu), request.v6,
                 Type6::leasequery_reply);
  writer.add(option6::client_id, request.v6.client_id());
  writer.add(option6::server_id, query.snapshot.server_duid);
  if (const Status6 status = LeasequeryReply6(query, writer).write(*question);
      status != Status6::success)
    writer.add_status(status);
  const size_t size = writer.finish().fill(query.out + payload_offset(Family::v6, interface.vlan),
                                           Sources(request.v6.payload()));
  if (size == 0) return Drop::reply_too_large;

  const PacketHeaders headers{{source_for(request), interface.mac, udp_port::server6},
                              request.datagram().from,
                              interface.vlan,
                              interface.checksum_offload};
  Verdict verdict;
  verdict.frame_size = static_cast<uint16_t>(finish_datagram(query.out, headers, size));
  verdict.reply_type = static_cast<uint8_t>(Type6::leasequery_reply);
  return verdict;
}

}  // namespace leasehold::services
