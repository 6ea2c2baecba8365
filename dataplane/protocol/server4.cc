#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/proxy4.h"
#include "dataplane/protocol/recognise.h"

namespace leasehold {
namespace {

// The server's side of RFC 2131 §4.3. It works on the answer's own grant.
class Server4 : Exchange {
 public:
  Server4(const Exchange& exchange, Answer4& answer) : Exchange(exchange), answer_(answer) {}

  Drop serve() const {
    name_server(request, *request.subnet, answer_);
    if (answer_.server_id == 0) [[unlikely]]
      return Drop::no_server_address;
    if (request.subnet->policy.proxy || request.to_port() == udp_port::boot_service) [[unlikely]]
      return serve_proxy4(request, answer_);
    if (message().type() == Type4::discover) return discover();
    if (message().type() == Type4::request) [[likely]]
      return request_in_any_state();
    return Server4(*this).serve_others();
  }

 private:
  const Message4& message() const { return request.v4; }
  Grant& grant() const { return answer_.grant; }
  AddressRequest address_request(Address hint) const {
    return Exchange::address_request(Kind::address4, {hint, 0});
  }
  Address requested() const { return message().address_option(option4::requested_address); }

  [[gnu::cold, gnu::noinline]] Drop serve_others() const {
    switch (message().type()) {
      case Type4::decline: return decline();
      case Type4::release: return release();
      case Type4::inform: return inform();
      default: return bootp();
    }
  }

  Drop discover() const {
    if (!find_held(Family::v4, 0, grant())) return Server4(*this).choose_and_offer();
    return wants_rapid_commit() ? Server4(*this).commit_rapidly() : offer_again();
  }

  [[gnu::flatten, gnu::noinline]] Drop choose_and_offer() const {
    if (const Drop drop = choose(address_request(requested()), true, grant()); failed(drop))
      return drop;
    if (wants_rapid_commit()) return commit_rapidly();
    lease_manager.offer(grant(), request.client);
    const Slot* slot = grant().slot;
    const bool is_bound = slot != nullptr && slot->is_lease() && request.client.is_stage_of(*slot);
    return is_bound ? offer_again() : give(Type4::offer, lease_time(grant()));
  }

  // RFC 2131 §4.3.1: a bound client that wishes no time is offered the end that it has.
  Drop offer_again() const {
    const Seconds left =
        remaining(lease_manager.now(), lease_manager.table().told_end(*grant().slot));
    const bool is_new_time = left == 0 || message().has(option4::lease_time);
    return give(Type4::offer, is_new_time ? lease_time(grant()) : left);
  }

  // RFC 4039 §3.
  bool wants_rapid_commit() const {
    return grant().place.subnet->policy.rapid_commit && message().has(option4::rapid_commit);
  }

  [[gnu::noinline]] Drop commit_rapidly() const {
    start_lease();
    answer_.form.outcome.rapid_commit = true;
    return Drop::none;
  }

  // RFC 2131 §4.3.2.
  Drop request_in_any_state() const {
    if (request.subject.low() == 0) [[unlikely]]
      return Drop::bad_request_state;
    if (message().has(option4::server_id)) {
      if (!names_us()) [[unlikely]]
        return Server4(*this).withdraw_offers();
      // Some clients name the server in a renewal too.
      if (Address address = requested()) [[likely]] {
        const bool is_held = find_held(Family::v4, 0, grant()) && grant().leased.address == address;
        return is_held ? start_lease() : Server4(*this).selecting();
      }
    }
    return message().usable_ciaddr() ? renewing() : Server4(*this).init_reboot();
  }

  [[gnu::flatten, gnu::noinline]] Drop selecting() const {
    see_relays();
    const Drop drop = allocator.confirm(address_request(requested()), grant());
    if (!failed(drop)) return start_lease_once_probed();
    if (is_passing(drop)) return drop;
    const bool is_on_link = grant().place.subnet->link == request.link;
    return Server4(*this).keep_or(is_on_link ? Refusal::wrong_address : Refusal::wrong_network);
  }

  [[gnu::noinline]] Drop init_reboot() const {
    const Grant& found = grant();
    if (siblings_lease({requested(), 0}, grant())) return extend();
    see_relays();
    const Drop drop = allocator.confirm(address_request(requested()), grant());
    if (found.place.subnet->link != request.link) return nak(Refusal::wrong_network);
    // A client that we have no record of may belong to another server.
    if (allocator.client_state(address_request({})) == ClientState::none)
      return Drop::unknown_client;
    const bool its_own = found.place.reserved_for != nullptr ||
                         (found.slot != nullptr && request.client.is_machine_of(*found.slot));
    if (drop == Drop::none && its_own) return start_lease_once_probed();
    if (is_passing(drop)) return drop;
    // So may one that we know, if the address is none of ours (§3.2).
    if (!has_say_over(found.place, found.slot)) return Drop::unmanaged_address;
    return keep_or(Refusal::wrong_address);
  }

  // RENEWING and REBINDING.
  Drop renewing() const {
    if (own_lease({message().ciaddr(), 0}, grant())) [[likely]]
      return extend();
    return Server4(*this).renewing_anothers();
  }

  // REBINDING goes to every server, so it may be another's to answer.
  [[gnu::cold, gnu::noinline]] Drop renewing_anothers() const {
    const Grant& found = grant();
    if (siblings_lease({message().ciaddr(), 0}, grant())) return extend();
    see_relays();
    if (allocator.may_resume(address_request(message().ciaddr()), grant())) return start_lease();
    const Drop drop = allocator.confirm(address_request(message().ciaddr()), grant());
    const bool asks_only_us = request.unicast && !message().giaddr();
    if (!has_say_over(found.place, found.slot) && !(asks_only_us && found.slot != nullptr))
      return Drop::unmanaged_address;
    if (found.place.subnet->link != request.link) return nak(Refusal::wrong_network);
    // A host may always take up its own address. So may the holder of a lease that came from a
    // server which kept no client-id.
    const bool held = found.slot != nullptr && found.slot->is_lease();
    if (held && found.slot->id == 0 && request.client.is_machine_of(*found.slot)) return extend();
    if (drop == Drop::none && found.place.reserved_for != nullptr) {
      if (!held) return start_lease();
      // We have it for another boot stage of this host, and this one may have it from elsewhere.
      if (!asks_only_us) return Drop::unknown_client;
    }
    return is_passing(drop) ? drop : nak(held ? Refusal::wrong_address : Refusal::lease_ended);
  }

  // RFC 2131 §4.3.3.
  Drop decline() const {
    if (message().has(option4::server_id) && !names_us()) return Drop::other_server;
    if (!own_lease({requested(), 0}, grant())) return Drop::not_holder;
    lease_manager.decline(*grant().slot);
    return Drop::none;
  }

  // RFC 2131 §4.3.4.
  Drop release() const {
    if (message().has(option4::server_id) && !names_us()) return Drop::other_server;
    if (!own_lease({message().ciaddr(), 0}, grant())) return Drop::not_holder;
    lease_manager.end(*grant().slot, Event::released);
    return Drop::none;
  }

  // RFC 2131 §4.3.5.
  Drop inform() const {
    const Address own = message().usable_ciaddr();
    Place& place = grant().place = {request.subnet};
    if (own) {
      const Place its = lease_manager.snapshot().place({own, 0});
      if (its.subnet->link == request.link) place = its;
    }
    if (!place.subnet->cidr.address) return Drop::unknown_link;
    if (place.subnet->range.contains(own))
      lease_manager.reports().add({own, request.client.mac, {}, NeighbourReport::Kind::informed});
    return reply({Type4::ack});
  }

  // RFC 1534 §2: reserved hosts only, and for ever, since the client knows of no lease.
  Drop bootp() const {
    const auto subnets = request.link->subnets(Family::v4);
    if (std::ranges::none_of(subnets, [](const Subnet* subnet) { return subnet->policy.bootp; }))
      return Drop::bootp_disabled;
    const Drop drop = allocator.choose_reserved_only(address_request({}), grant());
    if (drop != Drop::none) return drop == Drop::no_pool ? Drop::bootp_stranger : drop;
    if (!grant().place.subnet->policy.bootp) return Drop::bootp_disabled;
    lease_manager.bind(Family::v4, grant(), request.client, infinite);
    replace_others(grant());
    return give(Type4::bootp, infinite);
  }

  Drop start_lease_once_probed() const {
    const Drop drop = allocator.probe_first(address_request({}), grant());
    return failed(drop) ? drop : start_lease();
  }

  Drop start_lease() const {
    const Seconds time = lease_time(grant());
    lease_manager.bind(Family::v4, grant(), request.client, time);
    replace_others(grant());
    return give(Type4::ack, time);
  }

  Drop extend() const {
    if (const Drop drop = check_renewal(grant()); failed(drop)) return drop;
    const Seconds time = renew(Family::v4, grant());
    return time != 0 ? give(Type4::ack, time) : nak(Refusal::lease_ended);
  }

  // An address that would not be granted now may yet be the client's own draining lease.
  [[gnu::cold, gnu::noinline]] Drop keep_or(Refusal refusal) const {
    return own_lease(grant().leased, grant()) ? extend() : nak(refusal);
  }

  Drop reply(Outcome4 outcome) const {
    answer_.exists = true;
    answer_.form.outcome = outcome;
    return Drop::none;
  }

  Drop give(Type4 type, Seconds time) const {
    answer_.waits_for_disk = type != Type4::offer;
    answer_.lease_time = time;
    if (type != Type4::offer && !request.layout->has_all_classes) [[unlikely]]
      remember_relay_data(request, *grant().slot);
    return reply(
        {.type = type, .has_timers = time >= 3 && time != infinite, .gives_address = true});
  }

  Drop nak(Refusal refusal) const {
    grant().place = {request.subnet};
    return reply({Type4::nak, refusal});
  }

  // RFC 2131 §4.1: any of our addresses names us.
  bool names_us() const {
    Bytes named = message().option(option4::server_id);
    if (named.size() == 4 && load_be32(named.data()) == answer_.server_id) [[likely]]
      return true;
    return std::ranges::binary_search(request.topology->server_ids,
                                      message().address_option(option4::server_id));
  }

  // RFC 2131 §3.1: choosing another server turns our offer down.
  [[gnu::cold, gnu::noinline]] Drop withdraw_offers() const {
    lease_manager.table().for_each_of_client(request.client.index_key, [&](Slot& slot) {
      if (slot.use != Use::offered || !slot.address.is_v4()) return;
      if (request.topology->subnet_or_stray(slot.address).link != request.link) return;
      slot.may_be_in_use = false;
      lease_manager.lapse(slot);
    });
    return Drop::other_server;
  }

  Answer4& answer_;
};

}  // namespace

Drop serve(const Exchange& exchange, Answer4& answer) { return Server4(exchange, answer).serve(); }

}  // namespace leasehold
