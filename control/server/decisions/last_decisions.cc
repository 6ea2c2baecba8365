#include "control/server/decisions/last_decisions.h"

#include "control/server/server_view.h"

namespace leasehold::server {
namespace {

// An event is stamped when it is stored, which is at most this long after its decision.
constexpr int64_t max_commit_ms = 5000;

SharedDecision decision_behind(const History::Entry& event, const Topology& topology) {
  const Change change(event.change.data());
  const ChangeHead head = change.head();
  const bool v4 = head.address.is_v4();
  auto decision = std::make_shared<Decision>();
  decision->is_from_event = true;
  decision->relay = decision->link_address = relay_address(change.attribute(Attribute::relay));
  decision->given = {head.address, head.prefix_length};
  decision->asks_only_for_prefixes = head.prefix_length != 0;
  decision->subnet = topology.subnet_or_stray(head.address).cidr;
  // A relay on another link must have selected this one (RFC 3527).
  if (v4 && decision->relay &&
      topology.subnet_or_stray(decision->relay).link != topology.subnet_or_stray(head.address).link)
    decision->link_address = head.address;
  decision->wall_ms = event.stamp.wall_ms;
  decision->mac = head.mac;
  decision->family = head.address.family();
  decision->stage = head.stage;
  decision->answer = v4 ? static_cast<uint8_t>(Type4::ack) : static_cast<uint8_t>(Type6::reply);
  for (const auto& [text, attribute] :
       {std::pair{DecisionText::host, Attribute::host},
        {DecisionText::hostname, Attribute::hostname},
        {DecisionText::identifier, v4 ? Attribute::client_id : Attribute::duid},
        {DecisionText::circuit_id, Attribute::circuit_id},
        {DecisionText::remote_id, Attribute::remote_id},
        {DecisionText::vendor_class, Attribute::vendor_class}})
    decision->set_text(text, change.attribute(attribute));
  return decision;
}

LastDecisions last_grants(const History& history, const Topology& topology) {
  LastDecisions last;
  for (const History::Entry& event : history.entries) {
    const ChangeHead head = Change(event.change.data()).head();
    const bool is_grant = head.event == Event::granted || head.event == Event::renewed;
    if (!is_grant || head.stage == Stage::unknown) continue;  // or it was imported
    last.request = decision_behind(event, topology);
    if (head.stage != Stage::system) last.boot = last.request;
  }
  return last;
}

void keep_unless_outdated(SharedDecision& remembered, const SharedDecision& grant) {
  if (grant && (!remembered || grant->wall_ms > remembered->wall_ms + max_commit_ms))
    remembered = grant;
}

SharedDecision with_port_of(const Decision& grant, const Decision& renewal) {
  auto whole = std::make_shared<Decision>(renewal);
  whole->relay = grant.relay;
  whole->link_address = grant.link_address;
  for (const DecisionText text : {DecisionText::circuit_id, DecisionText::remote_id}) {
    if (renewal.text(text).empty()) whole->set_text(text, grant.text(text));
  }
  return whole;
}

// A worker tells of an ACK when it has built it, but sends it only once the lease is stored.
// A repeat within a second of the grant has nothing to store.
void note_unsent(SharedDecision& decision, const SharedDecision& grant, int64_t last_commit_ms) {
  if (!decision || !decision->grants() || decision->wall_ms <= last_commit_ms ||
      (grant && decision->wall_ms <= grant->wall_ms + 1000))
    return;
  auto unsent = std::make_shared<Decision>(*decision);
  unsent->answer.reset();
  unsent->given = {};
  unsent->set_text(DecisionText::boot_file, {});
  unsent->reason = Drop::store_stalled;
  decision = std::move(unsent);
}

}  // namespace

LastDecisions completed(LastDecisions remembered, const History& history,
                        const ServerView& server) {
  const LastDecisions grants = last_grants(history, *server.in_force()->snapshot.topology);
  keep_unless_outdated(remembered.request, grants.request);
  keep_unless_outdated(remembered.boot, grants.boot);
  if (remembered.request && grants.request && !remembered.request->relay &&
      remembered.request->subject == grants.request->given.address)
    remembered.request = with_port_of(*grants.request, *remembered.request);
  if (server.is_stalled() || server.is_disk_full()) {
    const History last =
        recent_history(server.store(), [](Change) { return true; }, {.entries = 1});
    const int64_t last_commit_ms = last.entries.empty() ? 0 : last.entries.back().stamp.wall_ms;
    note_unsent(remembered.request, grants.request, last_commit_ms);
    note_unsent(remembered.boot, grants.boot, last_commit_ms);
  }
  return remembered;
}

}  // namespace leasehold::server
