#include "dataplane/leases/holder_check.h"

#include "base/fault_point.h"

namespace leasehold {
namespace {

constexpr Seconds verdict_lifetime = 5;
// A machine takes this long to configure the address that it was granted, and is silent meanwhile.
constexpr Seconds time_to_configure = 1;

bool has_started_over(const Slot& lease) {
  return lease.use == Use::draining && lease.has_started_over;
}

}  // namespace

[[gnu::cold, gnu::noinline]] HolderCheck::Holder HolderCheck::of_reservations(
    Kind kind, Address renewed) const {
  const Host& host = *client_.host;
  if (!lease_manager_.awaits_reservation(host, link_, kind, client_.identity()))
    return Holder::gone;
  Holder best = Holder::stays;
  if (kind == Kind::prefix || fault_point("holder-never-asked"))
    return best;  // it cannot be probed, and ends with the address
  snapshot_.for_each_reserved(host, link_, kind, [&](Prefix reserved, const Subnet&) {
    Slot* lease = lease_manager_.table().find(reserved.address);
    if (best == Holder::gone || lease == nullptr || !lease->is_lease()) return;
    if (!was_hosts(*lease, host) && !has_started_over(*lease)) return;
    best = std::min(best, ask(*lease, host, renewed));
    if (best == Holder::gone) end(*lease, host);
  });
  return best;
}

// A machine that answers in either family is there.
HolderCheck::Holder HolderCheck::of_port(const Host& host, Family family, bool starts_over,
                                         Address claimed) const {
  bool is_holder = false;
  const auto for_each_rival = [&](auto visit) {
    for (const Kind kind : {Kind::address4, Kind::address6}) {
      snapshot_.for_each_reserved(host, link_, kind, [&](Prefix reserved, const Subnet&) {
        Slot* lease = lease_manager_.table().find(reserved.address);
        if (lease == nullptr || !lease->is_lease() || !was_hosts(*lease, host)) return;
        const bool is_same_family = family_of(kind) == family;
        // Only a MAC tells whether the clients of two families are one machine.
        if (!is_same_family && (!lease->mac || !client_.mac)) return;
        if (!client_.is_stage_of(*lease) &&
            !snapshot_.is_one_holder(host, lease->identity(), client_.identity()))
          return visit(*lease);
        is_holder |= is_same_family;
      });
    }
  };
  for_each_rival([](const Slot&) {});  // which finds whether it is the holder itself
  if (is_holder) return Holder::gone;
  Holder worst = Holder::gone;
  for_each_rival([&](const Slot& lease) {
    worst = std::max(worst, starts_over ? ask(lease, host, {}) : Holder::stays);
  });
  snapshot_.for_each_reserved(
      host, link_, family == Family::v4 ? Kind::address4 : Kind::address6,
      [&](Prefix reserved, const Subnet& subnet) {
        if (subnet.policy.probing != Probing::never && (starts_over || reserved.address != claimed))
          worst = std::max(worst, of_unleased(reserved.address, starts_over));
      });
  if (worst == Holder::gone) for_each_rival([&](Slot& lease) { end(lease, host); });
  return worst;
}

// Its user's lease may be lost, or it may be firmware that requests none. A probe that cannot be
// sent passes for silence here, since no lease is at stake.
HolderCheck::Holder HolderCheck::of_unleased(Address address, bool starts_over) const {
  const Slot* slot = lease_manager_.table().find(address);
  if (slot != nullptr &&
      (client_.is_machine_of(*slot) || !(slot->is_unused() || slot->use == Use::observed)))
    return Holder::gone;
  const bool is_observed = slot != nullptr && slot->use == Use::observed;
  if (is_observed && (!starts_over || slot->ends > lease_manager_.ago(verdict_lifetime)))
    return Holder::stays;
  if (!starts_over || lease_manager_.was_silent(address, verdict_lifetime)) return Holder::gone;
  lease_manager_.ask_for_probe(address);
  return Holder::awaited;
}

// A DISCOVER may be a late duplicate, so this proves nothing by itself, and a renewal undoes it.
[[gnu::cold, gnu::noinline]] void HolderCheck::note_start_over(Kind kind, uint32_t iaid) const {
  lease_manager_.table().for_each_of_client(client_.index_key, [&](Slot& lease) {
    if (lease.use != Use::draining || lease.has_started_over || kind_of(lease.leased()) != kind)
      return;
    const bool is_other_ia =
        kind != Kind::address4 && lease.id == client_.id && !lease.iaids.contains(iaid);
    if (is_other_ia || snapshot_.topology->subnet_or_stray(lease.address).link != &link_) return;
    lease.has_started_over = true;
    lease_manager_.reports().add(
        {lease.address, {}, lease.mac, NeighbourReport::Kind::started_over});
  });
}

bool HolderCheck::was_hosts(const Slot& lease, const Host& host) const {
  return lease.host == host.id || snapshot_.host_of(lease.mac, lease.host) == &host;
}

// Behind a relay silence is weak, since a machine may filter pings. Another machine on the holder's
// port makes it strong. So does a UUID or client-id of the host's, if the client is the host by
// that.
bool HolderCheck::needs_holders_port(const Slot& lease, const Host& host) const {
  if (has_started_over(lease) || snapshot_.topology->is_attached(link_)) return false;
  if (lease.use == Use::active && !is_listed_by_mac(host) &&
      (!host.uuids.empty() || !host.client_ids.empty()))
    return false;
  return snapshot_.host_at(client_.port(), relay_address(client_.relay), link_) != &host;
}

// A verdict holds for this client at this port, and for the lease as it is now.
HolderCheck::Holder HolderCheck::ask(const Slot& lease, const Host& host, Address renewed) const {
  using enum ProbeCache::Answer;
  ProbeCache& questions = lease_manager_.questions();
  const uint64_t port = client_.port().both();
  const uint64_t detail = mix(mix(port ^ client_.key()) ^ lease.client_key()) + lease.ends;
  const uint64_t question = ProbeCache::key(ProbeCache::Topic::holder, lease.address, detail);
  const ProbeCache::Answer answer =
      questions.answer_since(question, lease_manager_.ago(verdict_lifetime));
  if (answer != none)
    return answer == silent || fault_point("holder-not-heard") ? Holder::gone : Holder::stays;
  const bool is_new =
      questions.answer_since(ProbeCache::key(ProbeCache::Topic::holder, lease.address),
                             lease_manager_.ago(time_to_configure)) != none;
  if (is_new || !questions.should_ask(question, lease_manager_.now())) return Holder::awaited;
  lease_manager_.reports().add(
      {.address = lease.address,
       .mac = client_.mac,
       .holder = lease.mac,
       .kind = NeighbourReport::Kind::wants_holder_probe,
       .question = question,
       .port = {needs_holders_port(lease, host), port, port == 0 ? renewed : Address()}});
  return Holder::awaited;
}

void HolderCheck::end(Slot& lease, const Host& host) const {
  const auto end_one = [&](Slot& each) {
    const bool is_old_board =
        !has_started_over(each) && (each.use == Use::draining || is_listed_by_mac(host));
    lease_manager_.end(each, is_old_board ? Event::revoked : Event::replaced);
  };
  snapshot_.for_each_reserved(host, link_, Kind::prefix, [&](Prefix reserved, const Subnet&) {
    Slot* prefix = lease_manager_.table().find(reserved.address);
    if (prefix != nullptr && prefix->is_lease() && prefix->client_key() == lease.client_key() &&
        (was_hosts(*prefix, host) || has_started_over(*prefix)))
      end_one(*prefix);
  });
  end_one(lease);
}

}  // namespace leasehold
