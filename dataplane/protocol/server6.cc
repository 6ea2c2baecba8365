#include <bitset>
#include <ranges>

#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {
namespace {

using Binding = Answer6::Binding;
// The IAs that are to be bound, a bit for each. One that keeps a draining lease is not among them.
using Granted = std::bitset<Layout6::max_ias>;

Kind kind_for(const Ia& ia) { return ia.is_prefix ? Kind::prefix : Kind::address6; }

Status6 refusal_for(const Ia& ia) {
  return ia.is_prefix ? Status6::no_prefixes : Status6::no_addresses;
}

// A reserved address is advertised without an offer.
bool was_advertised(const Grant& grant, Prefix listed, const Client& client) {
  if (grant.leased != listed) return false;
  if (grant.place.pool == nullptr) return true;
  const Slot* slot = grant.slot;
  return slot != nullptr && (slot->use == Use::offered || slot->is_lease()) &&
         (client.is_machine_of(*slot) || client.is_stage_of(*slot));
}

// The server's side of RFC 8415 §18.3. It works on the answer's own grants.
class Server6 : Exchange {
 public:
  Server6(const Exchange& exchange, Answer6& answer, size_t ia_count)
      : Exchange(exchange), answer_(answer), ia_count_(ia_count) {}

  Drop serve() const {
    if (!request.unicast && !source_for(request)) [[unlikely]]
      return Drop::no_server_address;
    const Type6 type = message().type();
    if (type == Type6::solicit || type == Type6::request) [[likely]] {
      if (is_back_for_its_lease()) [[likely]]
        return assign_again();
    }
    answer_.place = {request.subnet};
    if (type == Type6::solicit || type == Type6::request) return Server6(*this).assign();
    if (type == Type6::renew || type == Type6::rebind) [[likely]]
      return ia_count_ == 1 ? extend_one(*this, answer_) : extend();
    return Server6(*this).serve_others();
  }

 private:
  // On its own, so that it leaves the registers to the booting machine's requests.
  [[gnu::flatten, gnu::noinline]] static Drop extend_one(Exchange exchange, Answer6& answer) {
    return Server6(exchange, answer, 1).extend();
  }

  const Message6& message() const { return request.v6; }
  Outcome6& outcome() const { return answer_.form.outcome; }
  // An IA goes by its number in the request.
  auto ias() const { return std::views::iota(size_t{0}, ia_count_); }
  const Ia& ia_at(size_t ia) const { return message().layout().ias[ia]; }
  Grant& grant_of(size_t ia) const { return answer_.bindings[ia].grant; }

  [[gnu::cold, gnu::noinline]] Drop serve_others() const {
    switch (message().type()) {
      case Type6::confirm: return confirm();
      case Type6::release:
      case Type6::decline: return give_back();
      default: return configure();
    }
  }

  // §18.3.1, §18.3.2 and §18.3.9. Every IA has its address before any is bound, since a request
  // that must wait is tried again from the start.
  [[gnu::flatten, gnu::noinline]] Drop assign() const {
    Drop failure = Drop::none;
    Granted granted;
    for (const size_t ia : ias()) {
      const Drop drop = choose(ia, granted);
      if (!failed(drop)) continue;
      if (is_passing(drop) || drop == Drop::probes_busy) return drop;
      failure = drop;
    }
    // A stranger on a known-only link hears nothing, as in DHCPv4.
    if (failure == Drop::not_known && granted.none() && message().type() == Type6::solicit)
      return failure;
    conclude(granted);
    return failure;
  }

  // With one IA, which lists that address or none.
  bool is_back_for_its_lease() const {
    const Ia& ia = ia_at(0);
    if (ia_count_ != 1 || ia.is_prefix || !find_held(Family::v6, message().iaid(ia), grant_of(0)))
        [[unlikely]]
      return false;
    return ia.end_of_listed == 0 ||
           (ia.end_of_listed == 1 && request.subject == grant_of(0).leased.address);
  }

  Drop assign_again() const {
    add_lease(0, lease_time(grant_of(0)));
    conclude(Granted(1));
    return Drop::none;
  }

  void conclude(Granted granted) const {
    const bool is_solicit = message().type() == Type6::solicit;
    for (const size_t ia : ias()) {
      if (!granted[ia]) continue;
      const Place& place = grant_of(ia).place;
      answer_.place = {place.subnet, place.pool, place.reserved_for};
      break;
    }
    if (!is_solicit || (request.subnet->policy.rapid_commit && message().rapid_commit())) {
      outcome().rapid_commit = is_solicit;
      commit(granted);
    } else {
      outcome().type = Type6::advertise;
    }
    configure();
  }

  Drop choose(size_t number, Granted& granted) const {
    const Ia ia = ia_at(number);
    AddressRequest wanted = address_request(kind_for(ia), {});
    bool on_link = true;
    message().for_each_listed(ia, [&](Prefix listed) {
      if (!wanted.hint.address) wanted.hint = listed;
      on_link &= ia.is_prefix || is_on_link(listed.address);
    });
    if (!on_link && message().type() == Type6::request) [[unlikely]] {
      add_status(number, Status6::not_on_link);
      return Drop::address_unavailable;
    }
    wanted.iaid = message().iaid(ia);
    OtherIas others;
    if (ia_count_ > 1) wanted.others = &describe_others(number, granted, others);

    Grant& grant = grant_of(number);
    if (wanted.hint.address && lease_manager.table().counts()[Use::draining] != 0) [[unlikely]] {
      // A choice that waits for a probe would make an offer, and so pass for advertised next time.
      grant.set(wanted.hint, lease_manager.snapshot().place(wanted.hint),
                lease_manager.table().find(wanted.hint.address));
      if (!was_advertised(grant, wanted.hint, request.client) &&
          Server6(*this).keeps_draining_lease(number))
        return Drop::none;
    }
    const bool starts_over = message().type() == Type6::solicit;
    if (const Drop drop = Exchange::choose(wanted, starts_over, grant); failed(drop)) {
      add_status(number, refusal_for(ia));
      return drop;
    }
    if (wanted.hint.address && !was_advertised(grant, wanted.hint, request.client)) [[unlikely]] {
      if (Server6(*this).keeps_draining_lease(number)) return Drop::none;
    }
    lease_manager.offer(grant, request.client);
    add_lease(number, lease_time(grant));
    granted[number] = true;
    return Drop::none;
  }

  const OtherIas& describe_others(size_t number, Granted granted, OtherIas& others) const {
    const Ia& ia = ia_at(number);
    for (const size_t other : ias()) {
      const Prefix leased = grant_of(other).leased;
      if (granted[other] && kind_of(leased) == kind_for(ia)) others.taken.push_back(leased.address);
      if (other > number && ia_at(other).is_prefix == ia.is_prefix)
        others.later_iaids.push_back(message().iaid(ia_at(other)));
    }
    return others;
  }

  void commit(Granted granted) const {
    // A pool address does not give way to a reserved one that another IA has.
    bool has_reserved = false;
    for (const size_t ia : ias())
      has_reserved |= ia_count_ > 1 && granted[ia] && grant_of(ia).place.reserved_for != nullptr;
    for (const size_t ia : ias()) {
      if (!granted[ia]) continue;
      if (has_reserved && grant_of(ia).place.pool != nullptr) grant_of(ia).secondary = true;
      lease_manager.bind(Family::v6, grant_of(ia), request.client, answer_.bindings[ia].lifetime);
    }
    const auto is_kept = [&](const Slot& slot) {
      return std::ranges::any_of(ias(), [&](size_t ia) { return grant_of(ia).slot == &slot; });
    };
    for (const size_t ia : ias()) {
      if (granted[ia]) replace_others(grant_of(ia), is_kept);
    }
    answer_.waits_for_disk = true;
  }

  // A Request for an address that was not advertised may be a late copy of the one that got the
  // old, and its client would never hear of the change. Only a new Solicit leads to the new
  // address.
  [[gnu::cold, gnu::noinline]] bool keeps_draining_lease(size_t ia) const {
    Grant old;
    if (message().type() != Type6::request || !lease_of(ia_at(ia), old)) return false;
    answer_.place = old.place;
    lease_manager.review(*old.slot, old.place, request.client.host);
    if (old.slot->use != Use::draining || failed(check_renewal(old))) return false;
    const Seconds lifetime = renew(Family::v6, old);
    lifetime != 0 ? add_lease(ia, lifetime) : add_status(ia, refusal_for(ia_at(ia)));
    grant_of(ia) = old;
    return true;
  }

  // §18.3.3.
  Drop confirm() const {
    size_t listed = 0;
    bool on_link = true;
    for (const Ia& ia : message().ias()) {
      if (ia.is_prefix) continue;
      message().for_each_listed(ia, [&](Prefix each) {
        ++listed;
        on_link &= is_on_link(each.address);
      });
    }
    if (listed == 0) return Drop::nothing_to_confirm;
    return report(on_link ? Status6::success : Status6::not_on_link);
  }

  // §18.3.4 and §18.3.5. An earlier boot stage's late Renew takes nothing back.
  Drop extend() const {
    const bool is_rebind = message().type() == Type6::rebind;
    for (const size_t number : ias()) {
      const Ia& ia = ia_at(number);
      Grant& grant = grant_of(number);
      if (!lease_of(ia, grant) && !Server6(*this).takes_up(ia, grant)) [[unlikely]] {
        Server6(*this).answer_unknown(number);
        continue;
      }
      // The client may have moved to another server since it got our lease.
      const bool is_shared = is_rebind && Server6(*this).lists_anothers(ia);
      if (is_shared && !lists(ia, grant.leased)) continue;
      if (const Drop drop = check_renewal(grant); failed(drop)) {
        if (is_passing(drop) || ia_count_ == 1) return drop;
        continue;
      }
      const Seconds lifetime = request.client.mac_bits != 0
                                   ? renew(Family::v6, grant)
                                   : Server6(*this).renew_for_holder(grant);
      if (outcome().ias.empty()) answer_.place = grant.place;
      lifetime != 0 ? add_lease(number, lifetime) : add_status(number, Status6::success);
      if (!is_shared) withdraw_all_but(ia, lifetime != 0 ? grant.leased : Prefix());
    }
    if (outcome().ias.empty() && is_rebind) return Drop::unmanaged_address;
    answer_.waits_for_disk = true;
    return configure();
  }

  // A listed lease that is under another of the host's MACs, or that the client may resume.
  [[gnu::cold, gnu::noinline]] bool takes_up(const Ia& ia, Grant& grant) const {
    bool found = false;
    see_relays();
    message().for_each_listed(ia, [&](Prefix listed) {
      if (found) return;
      AddressRequest wanted = address_request(kind_for(ia), listed);
      grant.iaid = wanted.iaid = message().iaid(ia);
      if ((found = siblings_lease(listed, grant))) return;
      if (!(found = allocator.may_resume(wanted, grant))) return;
      lease_manager.bind(Family::v6, grant, request.client, lease_time(grant));
    });
    return found;
  }

  // Of a link's relays, only some may report the MAC. The lease remembers whose it is.
  [[gnu::cold, gnu::noinline]] Seconds renew_for_holder(Grant& grant) const {
    const Slot& lease = *grant.slot;
    if (!lease.mac) return renew(Family::v6, grant);
    Request witnessed = request;
    witnessed.client.set_identity(lease.mac_bits(), lease.has(change_flag::keyed_by_id));
    witnessed.client.host = lease_manager.snapshot().host_of(lease.mac, lease.host);
    witnessed.client.index_key = lease_manager.table().key_of(witnessed.client.key());
    return Exchange{witnessed, lease_manager, allocator}.renew(Family::v6, grant);
  }

  [[gnu::cold, gnu::noinline]] void answer_unknown(size_t number) const {
    const Ia& ia = ia_at(number);
    bool off_link = false;
    message().for_each_listed(ia, [&](Prefix listed) {
      off_link |= lease_manager.snapshot().place(listed).subnet->link != request.link &&
                  !may_be_anothers(ia, listed);
    });
    const bool is_rebind = message().type() == Type6::rebind;
    if (is_rebind && !off_link && lists_anothers(ia)) return;
    add_status(number, is_rebind && off_link ? Status6::success : Status6::no_binding);
    if (off_link) withdraw_all_but(ia, {});
  }

  // A Rebind goes to every server, and what suits the link but is not ours is another's to answer.
  bool may_be_anothers(const Ia& ia, Prefix listed) const {
    const Place place = lease_manager.snapshot().place(listed);
    return (ia.is_prefix || place.subnet->link == request.link) &&
           !has_say_over(place, lease_manager.table().find(listed.address));
  }

  [[gnu::cold, gnu::noinline]] bool lists_anothers(const Ia& ia) const {
    bool found = false;
    message().for_each_listed(ia, [&](Prefix listed) { found |= may_be_anothers(ia, listed); });
    return found;
  }

  bool lists(const Ia& ia, Prefix leased) const {
    bool found = false;
    message().for_each_listed(ia, [&](Prefix listed) { found |= listed == leased; });
    return found;
  }

  // §18.3.7 and §18.3.8.
  Drop give_back() const {
    for (const size_t number : ias()) {
      const Ia& ia = ia_at(number);
      Grant held;
      if (!lease_of(ia, held)) add_status(number, Status6::no_binding);
      message().for_each_listed(ia, [&](Prefix listed) {
        if (!lease_at(ia, listed, held)) return;
        Slot& lease = *held.slot;
        if (message().type() == Type6::decline) {
          // §18.2.8: only addresses are declined, and the client goes on using its prefixes.
          if (!ia.is_prefix) lease_manager.decline(lease);
          return;
        }
        // UEFI releases one IA while it goes on using the address under the other.
        lease.iaids.remove(held.iaid);
        if (lease.iaids.empty()) lease_manager.end(lease, Event::released);
      });
    }
    answer_.waits_for_disk = true;
    return report(Status6::success);
  }

  bool lease_at(const Ia& ia, Prefix listed, Grant& grant) const {
    grant.iaid = message().iaid(ia);
    return own_lease(listed, grant) && grant.slot->iaids.contains(grant.iaid);
  }

  // By the addresses that the IA lists, or else by its IAID.
  bool lease_of(const Ia& ia, Grant& grant) const {
    bool found = false;
    message().for_each_listed(ia, [&](Prefix each) { found = found || lease_at(ia, each, grant); });
    return found || Server6(*this).unlisted_lease_of(ia, grant);
  }

  [[gnu::cold, gnu::noinline]] bool unlisted_lease_of(const Ia& ia, Grant& grant) const {
    bool found = false;
    lease_manager.table().for_each_of_client(request.client.index_key, [&](const Slot& slot) {
      found =
          found || (kind_of(slot.leased()) == kind_for(ia) && lease_at(ia, slot.leased(), grant));
    });
    return found;
  }

  bool is_on_link(Address address) const {
    const Subnet* subnet = request.subnet;
    // A retired subnet may lie over a configured one.
    if (!subnet->retired && subnet->range.contains(address)) [[likely]]
      return true;
    subnet = request.topology->subnet_at(address);
    return subnet != nullptr && subnet->link == request.link && subnet->range.contains(address);
  }

  // Of grant_of(ia).
  void add_lease(size_t ia, Seconds lifetime) const {
    outcome().ias.set_leased(ia);
    answer_.bindings[ia].lifetime = lifetime;
  }

  void add_status(size_t ia, Status6 status) const {
    outcome().ias.set_status(ia, status);
    grant_of(ia).slot = nullptr;
  }

  void withdraw_all_but(const Ia& ia, Prefix kept) const {
    for (size_t place = ia.first_listed; place != ia.end_of_listed; ++place) {
      const Prefix listed = message().listed(ia, place);
      if (listed.address && listed != kept) outcome().withdrawn |= uint64_t{1} << place;
    }
  }

  Drop configure() const {
    answer_.exists = outcome().has_configuration = true;
    return Drop::none;
  }

  Drop report(Status6 status) const {
    answer_.exists = outcome().has_status = true;
    outcome().status = static_cast<uint32_t>(status);
    return Drop::none;
  }

  Answer6& answer_;
  size_t ia_count_;
};

[[gnu::flatten, gnu::noinline]] Drop serve_any_ias(Exchange exchange, Answer6& answer) {
  return Server6(exchange, answer, exchange.request.v6.ias().size()).serve();
}

}  // namespace

// Nearly every message has one IA, and with a constant count there is no loop.
Drop serve(const Exchange& exchange, Answer6& answer) {
  answer.form.outcome = {};
  if (exchange.request.v6.ias().size() == 1) [[likely]]
    return Server6(exchange, answer, 1).serve();
  return serve_any_ias(exchange, answer);
}

}  // namespace leasehold
