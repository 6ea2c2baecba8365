#include "dataplane/protocol/exchange.h"
#include "dataplane/protocol/reply4.h"

namespace leasehold {
namespace {

namespace refusal {
constexpr std::string_view wrong_network = "wrong network";
constexpr std::string_view wrong_address = "address not available";
constexpr std::string_view lease_ended = "lease has ended";
}  // namespace refusal

// The server's side of RFC 2131 §4.3.
class Server4 : Exchange {
 public:
  explicit Server4(const Exchange& exchange) : Exchange(exchange) {}

  Verdict serve() const {
    if (!server_id_for(request, *request.subnet)) return Drop::no_server_address;
    if (request.subnet->proxy || request.datagram.to.port == udp_port::boot_service)
      return serve_proxy4(*this);
    switch (message_.type()) {
      case Type4::discover: return discover();
      case Type4::request: return request_in_any_state();
      case Type4::decline: return decline();
      case Type4::release: return release();
      case Type4::inform: return inform();
      default: return bootp();
    }
  }

 private:
  Want want(Address hint) const { return Exchange::want(Kind::address4, {hint, 0}); }
  Address requested() const { return message_.address_option(option4::requested_address); }

  Verdict discover() const {
    Grant grant;
    if (const Drop drop = allocator.choose(want(requested()), grant); drop != Drop::none)
      return drop;
    // RFC 4039 §3.
    if (message_.has(option4::rapid_commit) && grant.place.subnet->rapid_commit) {
      return start_lease(grant, true);
    }
    ledger.offer(grant, request.client);
    Seconds lease_time = Exchange::lease_time(grant);
    // RFC 2131 §4.3.1: a bound client that wishes no time is offered the end that it has.
    if (grant.slot != nullptr && grant.slot->is_lease() &&
        request.client.is_stage_of(*grant.slot) && !message_.has(option4::lease_time)) {
      lease_time = std::max(remaining(ledger.now(), grant.slot->ends), Seconds{1});
    }
    return write_reply4(request, {Type4::offer, grant.place, grant.leased.address, lease_time},
                        out);
  }

  // RFC 2131 §4.3.2.
  Verdict request_in_any_state() const {
    if (!request.subject) return Drop::bad_request_state;
    if (message_.has(option4::server_id) && !names_us()) {
      withdraw_offers();
      return Drop::other_server;
    }
    // Some clients name the server in a renewal too.
    if (message_.has(option4::server_id) && requested()) return selecting();
    return message_.ciaddr() ? renewing() : init_reboot();
  }

  Verdict selecting() const {
    Grant grant;
    const Drop drop = allocator.confirm(want(requested()), grant);
    if (drop == Drop::none) return start_lease(grant);
    if (is_passing(drop)) return drop;
    return keep_or(grant, nak_for(grant.place));
  }

  [[gnu::cold, gnu::noinline]] Verdict init_reboot() const {
    Grant grant;
    const Drop drop = allocator.confirm(want(requested()), grant);
    if (grant.place.subnet->link != request.link) return nak(refusal::wrong_network);
    // A client that we have no record of may belong to another server.
    if (allocator.acquaintance(want({})) == Acquaintance::none) return Drop::unknown_client;
    const bool its_own = grant.place.reserved_for != nullptr ||
                         (grant.slot != nullptr && request.client.is_machine_of(*grant.slot));
    if (drop == Drop::none && its_own) return start_lease(grant);
    if (is_passing(drop)) return drop;
    // So may one that we know, if the address is none of ours (§3.2).
    if (!has_say_over(grant.place, grant.slot)) return Drop::unmanaged_address;
    return keep_or(grant, refusal::wrong_address);
  }

  // RENEWING and REBINDING. The latter goes to every server, so it may be another's to answer.
  Verdict renewing() const {
    const Prefix leased{message_.ciaddr(), 0};
    Grant grant{leased, {}, own_lease(leased)};
    if (grant.slot != nullptr) return extend(grant);
    const Drop drop = allocator.confirm(want(leased.address), grant);
    const bool asks_only_us = request.unicast && !message_.giaddr();
    if (!has_say_over(grant.place, grant.slot) && !(asks_only_us && grant.slot != nullptr))
      return Drop::unmanaged_address;
    if (grant.place.subnet->link != request.link) return nak(refusal::wrong_network);
    // A host may always take up its own address. So may the holder of a lease that came from a
    // server which kept no client-id.
    const bool held = grant.slot != nullptr && grant.slot->is_lease();
    if (held && grant.slot->id == 0 && request.client.is_machine_of(*grant.slot))
      return extend(grant);
    if (drop == Drop::none && grant.place.reserved_for != nullptr) {
      if (!held) return start_lease(grant);
      // We have it for another boot stage of this host, and this one may have it from elsewhere.
      if (!asks_only_us) return Drop::unknown_client;
    }
    return is_passing(drop) ? Verdict(drop)
                            : nak(held ? refusal::wrong_address : refusal::lease_ended);
  }

  // RFC 2131 §4.3.3.
  [[gnu::cold, gnu::noinline]] Verdict decline() const {
    if (message_.has(option4::server_id) && !names_us()) return Drop::other_server;
    Slot* lease = own_lease({requested(), 0});
    if (lease == nullptr) return Drop::not_holder;
    ledger.decline(*lease);
    return {};
  }

  // RFC 2131 §4.3.4.
  [[gnu::cold, gnu::noinline]] Verdict release() const {
    if (message_.has(option4::server_id) && !names_us()) return Drop::other_server;
    Slot* lease = own_lease({message_.ciaddr(), 0});
    if (lease == nullptr) return Drop::not_holder;
    ledger.end(*lease, Event::released);
    return {};
  }

  // RFC 2131 §4.3.5.
  [[gnu::cold, gnu::noinline]] Verdict inform() const {
    Place place{request.subnet};
    if (message_.ciaddr()) {
      const Place own = ledger.snapshot().place({message_.ciaddr(), 0});
      if (own.subnet->link == request.link) place = own;
    }
    if (!place.subnet->cidr.address) return Drop::unknown_link;
    if (place.subnet->range.contains(message_.ciaddr())) {
      ledger.reports().add({message_.ciaddr(), request.client.mac, {}, Report::Kind::informed});
    }
    return write_reply4(request, {Type4::ack, place}, out);
  }

  // RFC 1534 §2: reserved hosts only, and for ever, since the client knows of no lease.
  [[gnu::cold, gnu::noinline]] Verdict bootp() const {
    const auto subnets = request.link->subnets(Family::v4);
    if (std::ranges::none_of(subnets, &Subnet::bootp)) return Drop::bootp_disabled;
    Grant grant;
    const Drop drop = allocator.choose_reserved_only(want({}), grant);
    if (drop != Drop::none) return drop == Drop::no_pool ? Drop::bootp_stranger : drop;
    if (!grant.place.subnet->bootp) return Drop::bootp_disabled;
    ledger.bind(grant, request.client, infinite);
    replace_others(grant);
    return durable({Type4::bootp, grant.place, grant.leased.address, infinite});
  }

  Verdict start_lease(Grant& grant, bool rapid_commit = false) const {
    const Seconds lease_time = bind(grant);
    replace_others(grant);
    return durable({Type4::ack, grant.place, grant.leased.address, lease_time, rapid_commit});
  }

  Verdict extend(Grant& grant) const {
    const Seconds lease_time = renew(grant);
    if (lease_time == 0) return nak(refusal::lease_ended);
    return durable({Type4::ack, grant.place, grant.leased.address, lease_time});
  }

  // An address that would not be granted now may yet be the client's own draining lease.
  [[gnu::cold, gnu::noinline]] Verdict keep_or(Grant& grant, std::string_view refusal) const {
    grant.slot = own_lease(grant.leased);
    return grant.slot != nullptr ? extend(grant) : nak(refusal);
  }

  Verdict durable(const Answer4& answer) const {
    Verdict verdict = write_reply4(request, answer, out);
    verdict.waits_for_disk = true;
    return verdict;
  }

  std::string_view nak_for(const Place& place) const {
    return place.subnet->link == request.link ? refusal::wrong_address : refusal::wrong_network;
  }

  Verdict nak(std::string_view refusal) const {
    return write_reply4(request,
                        {.type = Type4::nak, .place = {request.subnet}, .refusal = refusal}, out);
  }

  // RFC 2131 §4.1: any of our addresses names us.
  bool names_us() const {
    const Address named = message_.address_option(option4::server_id);
    return named == server_id_for(request, *request.subnet) ||
           std::ranges::binary_search(ledger.snapshot().topology->server_ids, named);
  }

  // RFC 2131 §3.1: choosing another server turns our offer down.
  [[gnu::cold, gnu::noinline]] void withdraw_offers() const {
    ledger.table().for_each_of_client(request.client.key(), [&](Slot& slot) {
      if (slot.use != Use::offered || !slot.address.is_v4()) return;
      if (ledger.snapshot().topology->subnet_or_stray(slot.address).link == request.link)
        ledger.lapse(slot);
    });
  }

  const Message4& message_ = request.v4;
};

}  // namespace

[[gnu::flatten, gnu::noinline]] Verdict serve4(const Exchange& exchange) {
  return Server4(exchange).serve();
}

}  // namespace leasehold
