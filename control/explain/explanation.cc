#include "control/explain/explanation.h"

#include <fmt/core.h>

#include "base/text.h"
#include "control/config/checks.h"
#include "control/config/readers.h"

namespace leasehold::explain {
namespace {

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(uint8_t(letter)));
  return text;
}

std::string meaning_of(Drop drop) {
  std::string text(drop_texts.at(static_cast<size_t>(drop)).meaning);
  text.pop_back();
  if (std::islower(uint8_t(text[1])) != 0 || text[1] == ' ')
    text[0] = static_cast<char>(std::tolower(uint8_t(text[0])));
  return text;
}

std::string sender_of(const Client& client) {
  constexpr auto loaders = std::to_array<std::string_view>(
      {"", "a boot loader", "PXE firmware", "HTTP firmware", "iPXE"});
  std::string text = client.mac ? to_string(client.mac) : "client-id " + to_hex(client.identifier);
  if (!client.boot) return text;
  if (client.boot.architecture == architecture::none)
    return text + ", which asks for a boot file and names no architecture";
  text += fmt::format(", {} on {}", loaders.at(static_cast<size_t>(client.boot.loader)),
                      config::architecture_name(client.boot.architecture));
  return text;
}

// Tells the steps in the order that the engine takes them.
std::string name_of_share(const Pool& pool) {
  const std::string name = "pool " + to_string(pool.range);
  return pool.share == PairShare::all
             ? name
             : fmt::format("the {} share of {}", name_of(pool.share), name);
}

class Explainer {
 public:
  Explainer(DryRun& dry_run, Explanation& explanation) : dry_run_(dry_run), told_(explanation) {}

  bool tell_arrival(Drop drop) {
    if (told_.request && request_.attachment != nullptr) {
      const bool is_identified = request_.client.mac || !request_.client.identifier.empty();
      told_.add(
          "request",
          fmt::format("{} from {}, arriving on {}", upper_case(told_.request->type),
                      is_identified ? sender_of(request_.client) : to_hex(told_.request->client),
                      request_.attachment->interface.name));
    }
    if (drop == Drop::none) {
      tell_link();
    } else {
      tell_refusal(drop);
    }
    return drop == Drop::none;
  }

  // Before the decision changes them.
  std::vector<std::string> leases_held() const {
    std::vector<std::string> texts;
    dry_run_.lease_manager().table().for_each_of_client(
        request_.client.key(), [&](const Slot& slot) {
          if (slot.address.family() != request_.family() || slot.use == Use::observed) return;
          const std::string address = to_string(slot.address);
          const Seconds left = remaining(dry_run_.lease_manager().now(),
                                         dry_run_.lease_manager().table().told_end(slot));
          const std::string time =
              left == infinite ? "for ever" : fmt::format("for {} s more", left);
          if (slot.use == Use::active)
            texts.push_back(fmt::format("it holds {} {}", address, time));
          if (slot.use == Use::draining)
            texts.push_back(fmt::format("it holds {} {}, draining", address, time));
          if (slot.use == Use::declined)
            texts.push_back(fmt::format("it declined {}, which is set aside {}", address, time));
          if (slot.is_unused()) texts.push_back(fmt::format("it has had {} before", address));
        });
    return texts;
  }

  const HostIndex& hosts() const { return *dry_run_.snapshot().hosts; }

  void tell_client() {
    const Host* host = request_.client.host;
    tell_holders();
    if (host == nullptr) tell_stranger();
    if (host != nullptr) {
      told_.add("host",
                fmt::format("it is host {}{}", in_quotes(host->name),
                            host->ignored ? ", which is ignored" : ""),
                setting_of(hosts(), *host, host->ignored ? "ignore" : "name"));
      if (host->ignored) told_.blame(Drop::ignored);
    }
    for (const ClientClass* each : *request_.client.classes) {
      told_.add("class",
                fmt::format("it is in class {}{}", in_quotes(each->name),
                            each->ignored ? ", which is ignored" : ""),
                {each->ignored ? "class.ignore" : "class.match", each->line});
      if (each->ignored) told_.blame(Drop::ignored);
    }
  }

  void tell_decision(const Verdict& verdict) {
    if (verdict.reason == Drop::ignored) return;
    if (told_.reply && told_.reply->type == "nak") {
      told_.add("address", fmt::format("{} is refused: {}", to_string(request_.subject),
                                       told_.reply->field("message")));
      return told_.blame(Drop::address_unavailable);
    }
    if (verdict.reason == Drop::no_boot_file)
      return explain_reply(told_, hosts(), request_, {request_.subnet});
    if (verdict.reason != Drop::none) tell_refusal(verdict.reason);
    if (!told_.reply || (verdict.reason != Drop::none && told_.reply->leases.empty())) return;
    if (verdict.reason == Drop::none) tell_busy_reservations();
    tell_probes();
    Place place{request_.subnet};
    for (const Decoded::Lease& lease : told_.reply->leases)
      tell_address(lease.leased, place = dry_run_.snapshot().place(lease.leased));
    explain_reply(told_, hosts(), request_, place);
  }

 private:
  void tell_stranger() {
    const Host* of_port =
        dry_run_.snapshot().host_at(request_.client.port(), request_.origin, *request_.link);
    if (of_port == nullptr)
      return told_.add("host", "no host matches its MAC, client-id, UUID or switch port");
    told_.add(
        "host",
        fmt::format("its switch port is that of host {}, but another machine there is that host",
                    in_quotes(of_port->name)),
        setting_of(hosts(), *of_port, "circuit-id"));
  }

  void tell_holders() {
    for (const auto& [report, answer] : dry_run_.questions()) {
      if (report.kind != NeighbourReport::Kind::wants_holder_probe) continue;
      const bool is_gone = answer.kind == NeighbourUpdate::Kind::holder_gone;
      told_.add("lease", fmt::format("{} is leased to {}, {}", to_string(report.address),
                                     to_string(report.holder),
                                     is_gone ? "which does not answer a probe, so that lease ends"
                                             : "which answers a probe, cannot be probed or is on "
                                               "another switch port, and so keeps it"));
    }
  }

  void tell_probes() {
    for (const auto& [report, answer] : dry_run_.questions()) {
      if (report.kind != NeighbourReport::Kind::wants_probe) continue;
      const bool is_in_use =
          answer.kind == NeighbourUpdate::Kind::answered && answer.mac != request_.client.mac;
      told_.add("address",
                is_in_use ? to_string(report.address) + " answers a probe, so it is skipped"
                          : "the address is probed first, and is offered only if nothing answers");
    }
  }

  void tell_link() {
    const Subnet& subnet = *request_.subnet;
    std::string way = request_.origin ? "relay " + to_string(request_.origin)
                                      : (request_.unicast ? "its own address" : "the interface");
    if (request_.family() == Family::v6 && !subnet.interface_ids.empty() &&
        !request_.v6.relays().empty() && !subnet.range.contains(request_.origin))
      way = "its relay's Interface-Id";
    const std::string link =
        request_.link->name.empty() ? "" : ", on link " + in_quotes(request_.link->name);
    if (!subnet.cidr.address)
      return told_.add("link", "its address is in no subnet", {"subnet.cidr"});
    told_.add("link",
              fmt::format("{} is in {}subnet {}{}", way, subnet.retired ? "the removed " : "",
                          to_string(subnet.cidr), link),
              {"subnet.cidr", subnet.line});
  }

  void tell_refusal(Drop drop) {
    switch (drop) {
      case Drop::unknown_link: tell_unknown_link(); break;
      case Drop::other_server:
        told_.add("request",
                  fmt::format("it is for another server, {}",
                              told_.request ? told_.request->field("server-id") : ""),
                  {request_.family() == Family::v4 ? "subnet.server-id" : "server.duid"});
        break;
      case Drop::not_for_us:
        told_.add("request", fmt::format("it is for another server: {} is not this host's address",
                                         to_string(request_.datagram().to.address)));
        break;
      case Drop::not_known:
      case Drop::no_pool:
      case Drop::pool_full: tell_pools(drop); break;
      case Drop::reserved_address_busy: tell_busy_reservations(); break;
      case Drop::unknown_client:
      case Drop::unmanaged_address: tell_not_ours(drop); break;
      case Drop::bootp_disabled:
        told_.add("request", meaning_of(drop), {"subnet.bootp", request_.subnet->line});
        break;
      case Drop::proxy_only:
        told_.add("request", meaning_of(drop), {"subnet.proxy", request_.subnet->line});
        break;
      default: told_.add("request", meaning_of(drop));
    }
    told_.blame(drop);
  }

  void tell_not_ours(Drop drop) {
    const Prefix subject{request_.subject, 0};
    const Snapshot& snapshot = dry_run_.snapshot();
    if (!snapshot.topology->is_others(subject) || snapshot.place(subject).is_managed())
      return told_.add("request", meaning_of(drop));
    told_.add("address", to_string(subject.address) +
                             " is in the other server's share, so that server answers");
  }

  void tell_busy_reservations() {
    const Host* host = request_.client.host;
    if (host == nullptr) return;
    for (const Address address : host->addresses) {
      const Subnet& subnet = dry_run_.snapshot().topology->subnet_or_stray(address);
      if (subnet.link != request_.link || !dry_run_.snapshot().is_infrastructure(subnet, address))
        continue;
      told_.add("address",
                fmt::format("its address {} is a router's or this server's, so it is not given out",
                            to_string(address)),
                setting_of(hosts(), *host, "addresses"));
    }
    const LeaseManager& lease_manager = dry_run_.lease_manager();
    const Kind kind = request_.family() == Family::v4 ? Kind::address4 : Kind::address6;
    dry_run_.snapshot().for_each_reserved(
        *host, *request_.link, kind, [&](Prefix reserved, const Subnet&) {
          const Address address = reserved.address;
          const Slot* slot = lease_manager.table().find(address);
          if (lease_manager.is_within_reach(slot, *host, request_.client.identity())) return;
          const std::string state =
              slot->use == Use::relay
                  ? "a relay's"
                  : (slot->is_lease() ? "still leased to " : "quarantined after ") +
                        to_string(slot->mac);
          told_.add("address",
                    fmt::format("its address {0} is {1}; `leasectl release {0}` frees it",
                                to_string(address), state),
                    setting_of(hosts(), *host, "addresses"));
        });
  }

  void tell_unknown_link() {
    const Address selected =
        request_.family() == Family::v4 ? request_.v4.link_selection() : Address();
    const Address relay = selected ? selected : request_.origin;
    told_.add("link",
              relay ? fmt::format("relay {} is in no subnet; add a [[subnet]] that covers it",
                                  to_string(relay))
                    : fmt::format("{} has no {} address in any subnet",
                                  request_.attachment->interface.name, name_of(request_.family())),
              {"subnet.cidr"});
  }

  void tell_pools(Drop drop) {
    const size_t before = told_.steps.size();
    for (const Subnet* subnet : request_.link->subnets(request_.family())) {
      for (const Pool& pool : subnet->pools) {
        if (pool.kind() != Kind::prefix && tell_pool(*subnet, pool) == drop) told_.blame(drop);
      }
    }
    if (told_.steps.size() != before && told_.reason != Drop::none) return;
    told_.add(
        "pool",
        drop == Drop::not_known ? "the subnet is known-only, and the machine is not a known host"
                                : meaning_of(drop),
        {drop == Drop::not_known ? "subnet.known-only" : "subnet.pool", request_.subnet->line});
  }

  // Returns what it has against the client.
  Drop tell_pool(const Subnet& subnet, const Pool& pool) {
    const std::string name = name_of_share(pool);
    const Client& client = request_.client;
    if (pool.known_only && client.host == nullptr) {
      told_.add("pool", name + " is known-only, and the machine is not a known host",
                subnet.policy.known_only ? Setting{"subnet.known-only", subnet.line}
                                         : Setting{"subnet.pool.known-only", pool.line});
      return Drop::not_known;
    }
    if (!pool.classes.empty() &&
        std::ranges::find_first_of(pool.classes, *client.classes) == pool.classes.end()) {
      told_.add("pool", name + " is for classes that the machine is not in",
                {"subnet.pool.classes", pool.line});
      return Drop::no_pool;
    }
    const PoolStates& pool_states = dry_run_.lease_manager().pool_states();
    const UseCounts& counts = pool_states[pool].counts;
    uint64_t in_subnet = 0;
    for (const Pool& each : subnet.pools) in_subnet += pool_states[each].slot_count;
    const bool is_capped = in_subnet >= subnet.policy.max_leases;
    if (counts[Use::free] != 0) {
      told_.add("pool", name + " is not for it, since its class has a pool of its own",
                {"subnet.pool.range", pool.line});
      return Drop::none;
    }
    told_.add("pool",
              fmt::format("{} is full{}: of {} addresses, {} are leased, {} declined and {} in use "
                          "without a lease",
                          name, is_capped ? " by max-leases" : "", pool.size(),
                          counts[Use::active] + counts[Use::draining], counts[Use::declined],
                          counts[Use::observed]),
              is_capped ? Setting{"subnet.max-leases", subnet.line}
                        : Setting{"subnet.pool.range", pool.line});
    return Drop::pool_full;
  }

  void tell_address(Prefix leased, const Place& place) {
    const std::string address = leased.length == 0 ? to_string(leased.address) : to_string(leased);
    if (place.reserved_for != nullptr)
      return told_.add(
          "address", address + " is reserved for it",
          setting_of(hosts(), *place.reserved_for, leased.length == 0 ? "addresses" : "prefixes"));
    if (place.pool == nullptr)
      return told_.add("address", address + " is in no pool, and is kept to the end of its lease");
    told_.add("address", fmt::format("{} comes from {}", address, name_of_share(*place.pool)),
              {leased.length == 0 ? "subnet.pool.range" : "subnet.pool.prefix", place.pool->line});
  }

  DryRun& dry_run_;
  const Request& request_ = dry_run_.request();
  Explanation& told_;
};

}  // namespace

std::string Explanation::outcome() const {
  std::string text = reply ? upper_case(reply->type) : "No reply";
  if (reply && !reply->field("address").empty())
    text += fmt::format(" of {}", reply->field("address"));
  if (reply && !reply->field("boot-file").empty())
    text += fmt::format(", with the boot file {}", reply->field("boot-file"));
  if (reason == Drop::none) return text + ".";
  return fmt::format("{}{} {} ({}).", text, reply ? ", but" : ":", steps.at(cause).text,
                     to_string(reason));
}

Explanation explain(DryRun& dry_run, Frame frame, const std::function<void(const Link&)>& load) {
  Explanation explanation{.request = decode(frame.bytes)};
  Explainer narrator(dry_run, explanation);
  if (!narrator.tell_arrival(dry_run.admit(frame))) return explanation;
  load(*dry_run.request().link);
  const std::vector<std::string> held = narrator.leases_held();
  const Verdict verdict = dry_run.decide();
  explanation.reply = decode(dry_run.reply());
  narrator.tell_client();
  for (const std::string& text : held) explanation.add("lease", text);
  narrator.tell_decision(verdict);
  return explanation;
}

}  // namespace leasehold::explain
