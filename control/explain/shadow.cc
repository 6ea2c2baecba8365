#include "control/explain/shadow.h"

#include <set>
#include <utility>

namespace leasehold::explain {
namespace {

constexpr Seconds stage_time = 1'000'000;  // on the dry run's clock, which stands still

// These name the server, echo the request, carry jitter, or only spare firmware a wait.
bool is_compared(const Decoded::Field& field, bool boots) {
  static const std::set<std::string_view> passed_over{
      "server-id",  "client-id",         "client-address",      "relay",      "circuit-id",
      "remote-id",  "renewal-time",      "rebinding-time",      "message",    "fqdn",
      "preference", "client-machine-id", "client-architecture", "server-name"};
  if (field.name == "ipxe-options") return field.value != "b0:01:01";
  return field.name == "next-server" ? boots : !passed_over.contains(field.name);
}

std::set<std::string> names_to_compare(const Decoded& theirs, const Decoded& ours) {
  const bool boots = !theirs.field("boot-file").empty() || !ours.field("boot-file").empty();
  std::set<std::string> names;
  for (const Decoded* reply : {&theirs, &ours}) {
    for (const Decoded::Field& field : reply->fields) {
      if (is_compared(field, boots)) names.insert(field.name);
    }
  }
  return names;
}

// Only silence to these tells that the other server turns the client away. The rest may be meant
// for a third.
bool is_to_all_servers(const Decoded& request) {
  return request.type == "discover" || request.type == "solicit" || request.type == "bootp";
}

}  // namespace

Shadow::Shadow(Snapshot snapshot, Reporter report)
    : dry_run_(std::move(snapshot), stage_time), report_(std::move(report)) {}

void Shadow::see(Frame frame, Seconds now) {
  pass_time(now);
  const std::optional<Decoded> message = decode(frame.bytes);
  if (!message) return;
  const Key key(message->xid, message->client);
  if (!message->is_reply) {
    if (in_order_.size() == max_waiting) return;
    asked_[key] = {{frame.bytes.begin(), frame.bytes.end()}, frame.port, now};
    in_order_.emplace_back(now, key);
  } else if (const auto found = asked_.find(key); found != asked_.end()) {
    if (!std::exchange(found->second.is_answered, true)) compare(found->second, &*message);
  }
}

void Shadow::pass_time(Seconds now) {
  for (; !in_order_.empty() && now >= after(in_order_.front().first, timeout);
       in_order_.pop_front()) {
    const auto found = asked_.find(in_order_.front().second);
    if (found == asked_.end() || found->second.time != in_order_.front().first) continue;
    if (!found->second.is_answered) compare(found->second, nullptr);
    asked_.erase(found);
  }
}

void Shadow::compare(const Asked& asked, const Decoded* theirs) {
  const Decoded request = decode(asked.frame).value_or(Decoded());
  if (theirs == nullptr && !is_to_all_servers(request)) return;
  const Buffer frame = addressed_to_us(asked);
  Drop reason = dry_run_.admit({frame, asked.port});
  if (reason == Drop::none && theirs != nullptr)
    pretend_leases(*theirs, !is_to_all_servers(request));
  if (reason == Drop::none) reason = dry_run_.decide().reason;
  const std::optional<Decoded> ours = decode(dry_run_.reply());
  const Mac mac = dry_run_.request().client.mac;
  dry_run_.empty_table();

  bool differs = false;
  const auto report = [&](const std::string& field, std::string_view their_value,
                          std::string_view our_value) {
    differs = true;
    report_({mac ? to_string(mac) : to_hex(request.client), request.type, field,
             std::string(their_value), std::string(our_value)});
  };
  if (theirs != nullptr && ours && theirs->type == ours->type) {
    for (const std::string& name : names_to_compare(*theirs, *ours)) {
      if (theirs->field(name) != ours->field(name))
        report(name, theirs->field(name), ours->field(name));
    }
  } else if (theirs != nullptr || ours) {
    report("reply", theirs != nullptr ? theirs->type : "",
           ours ? ours->type : "none: " + std::string(to_string(reason)));
  }
  ++compared_;
  differing_ += differs ? 1 : 0;
}

Buffer Shadow::addressed_to_us(const Asked& asked) {
  Datagram datagram;
  parse_datagram(asked.frame, datagram);
  const Attachment* attachment = snapshot().topology->attachment(asked.port, datagram.vlan);
  if (attachment == nullptr) return asked.frame;
  Buffer payload(datagram.payload.begin(), datagram.payload.end());
  if (datagram.family() == Family::v6) {
    if (datagram.to.address.high() >> 56 != 0xff && attachment->address6)
      datagram.to.address = attachment->address6;
    ParsedMessage6 message;
    if (message.parse(payload) == Drop::none && !message.server_id().empty())
      snapshot().server_duid.assign(message.server_id().begin(), message.server_id().end());
    return frame_of(datagram, payload);
  }
  if (datagram.to.address != limited_broadcast && attachment->address4)
    datagram.to.address = attachment->address4;
  walk_options4(Bytes(payload).subspan(std::min(bootp::options, payload.size())), [&](uint8_t code,
                                                                                      Bytes value) {
    if (code == option4::server_id && value.size() == 4)
      store_be32(&payload[value.data() - payload.data()], attachment->address4.as_v4());
  });
  return frame_of(datagram, payload);
}

// A lease that ends now, for a client that asks to have it; else one that it has had.
void Shadow::pretend_leases(const Decoded& theirs, bool is_bound) {
  const Client& client = dry_run_.request().client;
  for (const Decoded::Lease& lease :
       std::span(theirs.leases).first(std::min(theirs.leases.size(), Layout6::max_ias))) {
    Slot slot{.address = lease.leased.address,
              .id = client.id,
              .mac = client.mac,
              .ends = stage_time,
              .use = is_bound ? Use::active : Use::free,
              .prefix_length = lease.leased.length,
              .flags = static_cast<uint8_t>(client.keyed_by_id ? change_flag::keyed_by_id : 0)};
    slot.iaids.add(lease.iaid);
    dry_run_.lease_manager().load(slot);
  }
}

}  // namespace leasehold::explain
