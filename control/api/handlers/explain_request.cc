#include "control/api/handlers/explain_request.h"

#include "control/api/parameters.h"
#include "control/config/checks.h"
#include "control/config/readers.h"
#include "control/explain/dry_run.h"
#include "control/explain/synthetic_client.h"
#include "control/formats/csv/columns.h"
#include "control/server/decisions/last_decisions.h"
#include "control/server/leases/address_records.h"
#include "control/server/server_view.h"

namespace leasehold::api {
namespace {

// Two of them fit option 82.
constexpr size_t max_text_size = 125;

std::string short_text_in(const HttpRequest& request, std::string_view name) {
  std::string text = formats::unescaped(request.parameter(name).value_or(""), "\\x");
  if (text.size() > max_text_size)
    throw invalid(name, text, "at most " + std::to_string(max_text_size) + " bytes");
  return text;
}

std::optional<uint16_t> architecture_in(const HttpRequest& request) {
  const auto text = request.parameter("arch");
  try {
    return text ? std::optional(config::as_architecture(
                      {.kind = config::Node::Kind::text, .text = std::string(*text)}))
                : std::nullopt;
  } catch (const config::ConfigError&) {
    throw invalid("arch", text.value_or(""),
                  "a key of a boot profile, such as bios or uefi-x64, or a number");
  }
}

// The subnet of its latest lease, IPv4 first; else of a reserved address, a port's, or the first.
std::pair<const Subnet*, std::string> guess_subnet(Mac mac, const Snapshot& snapshot,
                                                   const Store& store) {
  const Topology& topology = *snapshot.topology;
  const Subnet* latest = nullptr;
  std::pair<bool, Seq> best;
  store.scan_rows(Range::everything(), [&](Seq seq, Change row) {
    const ChangeHead head = row.head();
    const std::pair rank(head.address.is_v4(), seq);
    const Subnet* subnet =
        head.mac == mac && rank > best ? topology.subnet_at(head.address) : nullptr;
    if (subnet != nullptr) std::tie(latest, best) = std::pair(subnet, rank);
    return true;
  });
  if (latest != nullptr) return {latest, "where it last had a lease"};
  if (const Host* host = snapshot.hosts->by_mac(mac)) {
    for (const Address address : host->addresses) {
      if (const Subnet* subnet = topology.subnet_at(address))
        return {subnet, "where it has a reserved address"};
    }
  }
  for (const Attachment& attachment : topology.attachments) {
    for (const Family family : {Family::v4, Family::v6}) {
      if (attachment.link != nullptr && !attachment.link->subnets(family).empty())
        return {attachment.link->subnets(family).front(), "that of " + attachment.interface.name};
    }
  }
  if (topology.subnets.empty()) throw HttpError(409, "the server has no subnet");
  return {&topology.subnets.front(), "the first"};
}

server::LastDecisions last_decisions_of(Mac mac, const Snapshot& snapshot,
                                        const ServerView& server) {
  const server::LookupKey key(mac);
  const server::Selector selector(key, snapshot);
  const server::History history = server::recent_history(
      server.store(), [&](Change change) { return selector.covers(change); }, {},
      server.events_without(selector.event_keys()));
  return server::completed(server.decisions().of_machine(mac.bits()), history, server);
}

std::string text_in(const server::Decision& decision, DecisionText which) {
  return std::string(text_of(decision.text(which)));
}

void take_software(explain::SyntheticClient& client, const server::Decision& sent) {
  client.is_ipxe = sent.stage == Stage::ipxe;
  if (sent.boot && sent.boot.architecture != architecture::none)
    client.architecture = sent.boot.architecture;
  client.vendor_class = text_in(sent, DecisionText::vendor_class);
  client.user_class = text_in(sent, DecisionText::user_class);
}

bool names_software(const explain::SyntheticClient& client) {
  return client.architecture || client.is_ipxe || !client.vendor_class.empty();
}

// Fills in what the operator has left open. Returns the subnet, unless it is behind a relay.
std::optional<Prefix> take_last_request(explain::SyntheticClient& client,
                                        const server::LastDecisions& last) {
  const server::Decision& sent = *last.request;
  if (!names_software(client)) {
    take_software(client, sent);
  } else if (client.is_ipxe && !client.architecture && last.boot && last.boot->boot) {
    client.architecture = last.boot->boot.architecture;
  }
  const Bytes identifier = sent.text(DecisionText::identifier);
  const Bytes machine_id = sent.text(DecisionText::machine_id);
  client.identifier.assign(identifier.begin(), identifier.end());
  client.machine_id.assign(machine_id.begin(), machine_id.end());
  if (client.circuit_id.empty()) client.circuit_id = text_in(sent, DecisionText::circuit_id);
  if (client.remote_id.empty()) client.remote_id = text_in(sent, DecisionText::remote_id);
  client.hostname = text_in(sent, DecisionText::hostname);
  client.is_bootp = sent.family == Family::v4 && sent.request == static_cast<uint8_t>(Type4::bootp);
  client.asks_for_prefix = sent.asks_only_for_prefixes;
  client.family = sent.family;
  client.relay = sent.relay;
  if (!sent.relay && !sent.subnet.address) client.relay = sent.link_address;
  if (sent.relay && sent.link_address != sent.relay) client.link_selection = sent.link_address;
  return !sent.relay && sent.subnet.address ? std::optional(sent.subnet) : std::nullopt;
}

// Null if the subnet is behind a relay.
const Attachment* attachment_on(Prefix cidr, const Topology& topology) {
  const Subnet* subnet = topology.subnet_at(cidr.address);
  if (subnet == nullptr) return nullptr;
  const auto found = std::ranges::find(topology.attachments, subnet->link, &Attachment::link);
  return found != topology.attachments.end() ? &*found : nullptr;
}

const Attachment* attachment_named(const std::string& name, const Topology& topology) {
  const auto found = std::ranges::find(topology.attachments, name,
                                       [](const Attachment& each) { return each.interface.name; });
  return found != topology.attachments.end() ? &*found : nullptr;
}

const Attachment& attachment_for_relays(Family family, const Topology& topology) {
  if (topology.attachments.empty())
    throw HttpError(409, "no port's interface exists; see `leasectl status`");
  const auto found = std::ranges::find_if(topology.attachments, [&](const Attachment& each) {
    return bool(family == Family::v4 ? each.address4 : each.address6);
  });
  return found != topology.attachments.end() ? *found : topology.attachments.front();
}

// One that has been heard there; else an address that no client could get.
Address likely_relay(Prefix cidr, const Snapshot& snapshot, const ServerView& server) {
  if (const Address heard = server.neighbours().relay_within(cidr.range())) return heard;
  const Address first = config::usable_range(cidr).first;
  return snapshot.place({first, 0}).is_managed() ? cidr.address : first;
}

// A capture may come from anywhere on the wire, with or without its tag.
ExplainRequest captured(const HttpRequest& request, const Topology& topology) {
  const std::optional<Buffer> frame = parse_hex(request.query.at("frame"));
  if (!frame) throw invalid("frame", "...", "the bytes of an Ethernet frame in hex");
  Datagram datagram;
  if (parse_datagram(*frame, datagram) != Drop::none) return {*frame};
  const std::optional<Prefix> subnet = subnet_in(request);
  const Attachment* attachment = subnet ? attachment_on(*subnet, topology) : nullptr;
  for (const Attachment& each : topology.attachments) {
    if (attachment == nullptr && each.interface.vlan == datagram.vlan) attachment = &each;
  }
  if (attachment == nullptr) return {*frame};
  datagram.vlan = attachment->interface.vlan;
  return {explain::frame_of(datagram, datagram.payload), attachment->interface.port};
}

}  // namespace

ExplainRequest explain_request_in(const HttpRequest& request, const Snapshot& snapshot,
                                  const ServerView& server) {
  const Topology& topology = *snapshot.topology;
  if (request.parameter("frame")) return captured(request, topology);
  explain::SyntheticClient client{
      .mac = mac_in(request),
      .relay = parsed<Address>(request, "relay", "the relay's address on the machine's link")
                   .value_or(Address()),
      .architecture = architecture_in(request),
      .is_ipxe = is_set(request, "ipxe"),
      .vendor_class = short_text_in(request, "vendor-class"),
      .circuit_id = short_text_in(request, "circuit-id"),
      .remote_id = short_text_in(request, "remote-id")};
  if (!client.mac) throw HttpError(400, "give a mac or a frame");
  std::optional<Prefix> cidr = subnet_in(request);
  ExplainRequest asked;
  if (const Subnet* named = topology.subnet_named(bytes_of(client.circuit_id));
      !cidr && !client.relay && named != nullptr)
    cidr = named->cidr;
  const Attachment* attachment = nullptr;
  const server::LastDecisions last = !cidr && !client.relay
                                         ? last_decisions_of(client.mac, snapshot, server)
                                         : server::LastDecisions();
  if (last.request) {
    if (!names_software(client) && client.circuit_id.empty() && client.remote_id.empty())
      asked.last = last.request;
    cidr = take_last_request(client, last);
    attachment = attachment_named(text_in(*last.request, DecisionText::interface), topology);
    asked.assumption = "what is not given is taken from its last request, at " +
                       to_rfc3339(last.request->wall_ms / 1000);
  } else if (!cidr && !client.relay) {
    const auto [subnet, why] = guess_subnet(client.mac, snapshot, server.store());
    cidr = subnet->cidr;
    asked.assumption =
        "no subnet or relay is given, so it is taken to be in " + to_string(*cidr) + ", " + why;
  }
  if (cidr && !client.relay) {
    attachment = attachment_on(*cidr, topology);
    if (attachment == nullptr) client.relay = likely_relay(*cidr, snapshot, server);
  }
  if (cidr || client.relay) client.family = (client.relay ? client.relay : cidr->address).family();
  if (attachment == nullptr) attachment = &attachment_for_relays(client.family, topology);
  asked.frame = explain::first_request(client, *attachment);
  asked.port = attachment->interface.port;
  return asked;
}

}  // namespace leasehold::api
