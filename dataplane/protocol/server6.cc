#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/reply6.h"

namespace leasehold {
namespace {

using Binding = Answer6::Binding;
// The bindings that are to be bound. A draining lease that is kept is not among them.
using Granted = boost::container::static_vector<Binding*, Layout6::max_ias>;

Kind kind_for(const Ia& ia) { return ia.is_prefix ? Kind::prefix : Kind::address6; }

Status6 refusal_for(const Ia& ia) {
  return ia.is_prefix ? Status6::no_prefixes : Status6::no_addresses;
}

// A reserved address is advertised without an offer.
bool was_advertised(const Grant& grant, Prefix listed) {
  return grant.leased == listed &&
         (grant.place.pool == nullptr || (grant.slot != nullptr && !grant.slot->is_unused()));
}

// The server's side of RFC 8415 §18.3. It works on the answer's own grants.
class Server6 : Exchange {
 public:
  Server6(const Exchange& exchange, Answer6& answer) : Exchange(exchange), answer_(answer) {}

  Drop serve() const {
    if (!request.unicast && !source_for(request)) [[unlikely]]
      return Drop::no_server_address;
    const Type6 type = message().type();
    if (type == Type6::solicit || type == Type6::request) return assign();
    if (type == Type6::renew || type == Type6::rebind) [[likely]]
      return extend();
    return Server6(*this).serve_others();
  }

 private:
  const Message6& message() const { return request.v6; }
  std::span<Binding> bindings() const { return {answer_.bindings.data(), answer_.binding_count}; }
  Grant& next_grant() const { return answer_.bindings[answer_.binding_count].grant; }

  [[gnu::cold, gnu::noinline]] Drop serve_others() const {
    switch (message().type()) {
      case Type6::confirm: return confirm();
      case Type6::release:
      case Type6::decline: return give_back();
      default: return configure({request.subnet});
    }
  }

  // §18.3.1, §18.3.2 and §18.3.9. Every IA has its address before any is bound, since a request
  // that must wait is tried again from the start.
  Drop assign() const {
    const bool is_solicit = message().type() == Type6::solicit;
    Drop failure = Drop::none;
    Granted granted;
    answer_.place = {request.subnet};
    for (const Ia& ia : message().ias()) {
      const Drop drop = choose(ia, granted);
      if (!failed(drop)) continue;
      if (is_passing(drop)) return drop;
      failure = drop;
    }
    // A stranger on a known-only link hears nothing, as in DHCPv4.
    if (failed(failure) && failure == Drop::not_known && granted.empty() && is_solicit)
      return failure;
    if (!is_solicit || (message().rapid_commit() && request.subnet->rapid_commit)) {
      answer_.outcome.rapid_commit = is_solicit;
      commit(granted);
    } else {
      answer_.outcome.type = Type6::advertise;
    }
    configure(granted.empty() ? answer_.place : granted.front()->grant.place);
    return failure;
  }

  Drop choose(const Ia& ia, Granted& granted) const {
    Want wanted = want(kind_for(ia), {});
    bool on_link = true;
    message().for_each_listed(ia, [&](Prefix listed) {
      if (!wanted.hint.address) wanted.hint = listed;
      on_link &= ia.is_prefix || is_on_link(listed.address);
    });
    if (!on_link && message().type() == Type6::request) [[unlikely]] {
      add_status(ia, Status6::not_on_link);
      return Drop::address_unavailable;
    }
    wanted.iaid = message().iaid(ia);
    OtherIas others;
    if (message().ias().size() > 1) [[unlikely]]
      wanted.others = &Server6(*this).describe_others(ia, granted, others);

    Grant& grant = next_grant();
    if (const Drop drop = allocator.choose(wanted, grant); failed(drop)) {
      add_status(ia, refusal_for(ia));
      return drop;
    }
    if (wanted.hint.address && !was_advertised(grant, wanted.hint)) [[unlikely]] {
      if (Server6(*this).keeps_draining_lease(ia)) return Drop::none;
    }
    ledger.offer(grant, request.client);
    granted.push_back(&add_lease(ia, lease_time(grant)));
    return Drop::none;
  }

  [[gnu::noinline]] const OtherIas& describe_others(const Ia& ia, const Granted& granted,
                                                    OtherIas& others) const {
    for (const Binding* earlier : granted) {
      const Prefix leased = earlier->grant.leased;
      if (kind_of(leased) == kind_for(ia)) others.taken.push_back(leased.address);
    }
    for (const Ia& later : message().ias().subspan(number_of(ia) + 1U)) {
      if (later.is_prefix == ia.is_prefix) others.later_iaids.push_back(message().iaid(later));
    }
    return others;
  }

  void commit(const Granted& granted) const {
    // A pool address does not give way to a reserved one that another IA has.
    bool has_reserved = false;
    for (const Binding* each : granted) has_reserved |= each->grant.place.reserved_for != nullptr;
    for (Binding* each : granted) {
      if (has_reserved && each->grant.place.pool != nullptr) each->grant.secondary = true;
      ledger.bind(each->grant, request.client, each->lifetime);
    }
    const auto is_kept = [&](const Slot& slot) {
      return std::ranges::any_of(bindings(),
                                 [&](const Binding& each) { return each.grant.slot == &slot; });
    };
    for (const Binding* each : granted) replace_others(each->grant, is_kept);
    answer_.waits_for_disk = true;
  }

  // A Request for an address that was not advertised may be a late copy of the one that got the
  // old, and its client would never hear of the change. Only a new Solicit leads to the new
  // address.
  [[gnu::cold, gnu::noinline]] bool keeps_draining_lease(const Ia& ia) const {
    Grant old;
    if (message().type() != Type6::request || !lease_of(ia, old)) return false;
    answer_.place = old.place;
    ledger.review(*old.slot, old.place, request.client.host);
    if (old.slot->use != Use::draining) return false;
    const Seconds lifetime = renew(old);
    Binding& binding = lifetime != 0 ? add_lease(ia, lifetime) : add_status(ia, refusal_for(ia));
    binding.grant = old;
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

  // §18.3.4 and §18.3.5. Only a Request makes a binding, so that an earlier boot stage's late
  // Renew takes nothing back.
  Drop extend() const {
    const bool is_rebind = message().type() == Type6::rebind;
    answer_.place = {request.subnet};
    for (const Ia& ia : message().ias()) {
      Grant& grant = next_grant();
      if (!lease_of(ia, grant)) [[unlikely]] {
        Server6(*this).answer_unknown(ia);
        continue;
      }
      // The client may have moved to another server since it got our lease.
      const bool is_shared = is_rebind && Server6(*this).lists_anothers(ia);
      if (is_shared && !lists(ia, grant.leased)) continue;
      const Seconds lifetime =
          request.client.mac_bits != 0 ? renew(grant) : Server6(*this).renew_for_holder(grant);
      if (answer_.binding_count == 0) answer_.place = grant.place;
      lifetime != 0 ? add_lease(ia, lifetime) : add_status(ia, Status6::success);
      if (!is_shared) withdraw_all_but(ia, lifetime != 0 ? grant.leased : Prefix());
    }
    if (answer_.binding_count == 0 && is_rebind) return Drop::unmanaged_address;
    answer_.waits_for_disk = true;
    return configure(answer_.place);
  }

  // Of a link's relays, only some may report the MAC. The lease remembers whose it is.
  [[gnu::cold, gnu::noinline]] Seconds renew_for_holder(Grant& grant) const {
    const Slot& lease = *grant.slot;
    if (!lease.mac) return renew(grant);
    Request witnessed = request;
    witnessed.client.set_identity(lease.mac_bits(), lease.has(change_flag::keyed_by_id));
    witnessed.client.host = ledger.snapshot().host_of(lease.mac, lease.host);
    witnessed.client.index_key = ledger.table().key_of(witnessed.client.key());
    return Exchange{witnessed, ledger, allocator}.renew(grant);
  }

  [[gnu::cold, gnu::noinline]] void answer_unknown(const Ia& ia) const {
    bool off_link = false;
    message().for_each_listed(ia, [&](Prefix listed) {
      off_link |= ledger.snapshot().place(listed).subnet->link != request.link &&
                  !may_be_anothers(ia, listed);
    });
    const bool is_rebind = message().type() == Type6::rebind;
    if (is_rebind && !off_link && lists_anothers(ia)) return;
    add_status(ia, is_rebind && off_link ? Status6::success : Status6::no_binding);
    if (off_link) withdraw_all_but(ia, {});
  }

  // A Rebind goes to every server, and what suits the link but is not ours is another's to answer.
  bool may_be_anothers(const Ia& ia, Prefix listed) const {
    const Place place = ledger.snapshot().place(listed);
    return (ia.is_prefix || place.subnet->link == request.link) &&
           !has_say_over(place, ledger.table().find(listed.address));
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
    for (const Ia& ia : message().ias()) {
      Grant held;
      if (!lease_of(ia, held)) add_status(ia, Status6::no_binding);
      message().for_each_listed(ia, [&](Prefix listed) {
        if (!lease_at(ia, listed, held)) return;
        Slot& lease = *held.slot;
        if (message().type() == Type6::decline) {
          // §18.2.8: only addresses are declined, and the client goes on using its prefixes.
          if (!ia.is_prefix) ledger.decline(lease);
          return;
        }
        // UEFI releases one IA while it goes on using the address under the other.
        lease.iaids.remove(held.iaid);
        if (lease.iaids.empty()) ledger.end(lease, Event::released);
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
    ledger.table().for_each_of_client(request.client.index_key, [&](const Slot& slot) {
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

  uint8_t number_of(const Ia& ia) const {
    return static_cast<uint8_t>(&ia - message().ias().data());
  }

  Binding& add_binding(const Ia& ia) const {
    Binding& binding = answer_.bindings[answer_.binding_count++];
    binding.ia = number_of(ia);
    return binding;
  }

  // Of next_grant().
  Binding& add_lease(const Ia& ia, Seconds lifetime) const {
    answer_.outcome.ias.set_leased(number_of(ia));
    Binding& binding = add_binding(ia);
    binding.lifetime = lifetime;
    return binding;
  }

  Binding& add_status(const Ia& ia, Status6 status) const {
    answer_.outcome.ias.set_status(number_of(ia), status);
    Binding& binding = add_binding(ia);
    binding.grant.slot = nullptr;
    return binding;
  }

  void withdraw_all_but(const Ia& ia, Prefix kept) const {
    for (size_t place = ia.first_listed; place != ia.end_of_listed; ++place) {
      const Prefix listed = message().listed(ia, place);
      if (listed.address && listed != kept) answer_.outcome.withdrawn |= uint64_t{1} << place;
    }
  }

  Drop configure(const Place& place) const {
    answer_.exists = answer_.outcome.has_configuration = true;
    answer_.place = place;
    return Drop::none;
  }

  Drop report(Status6 status) const {
    answer_.exists = answer_.outcome.has_status = true;
    answer_.outcome.status = static_cast<uint32_t>(status);
    return Drop::none;
  }

  Answer6& answer_;
};

}  // namespace

Drop serve(const Exchange& exchange, Answer6& answer) {
  answer.binding_count = 0;
  answer.outcome = {};
  return Server6(exchange, answer).serve();
}

}  // namespace leasehold
