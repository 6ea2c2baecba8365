// The scopes of Dhcp4 and Dhcp6, and what each inherits from those around it.

#include <algorithm>

#include "base/text.h"
#include "control/config/values.h"
#include "tools/leasectl/import/kea/classes.h"
#include "tools/leasectl/import/kea/unsupported.h"

namespace leasehold::importer {
namespace {

using namespace kea;

constexpr int64_t kea_lease_s = 7200;

const std::string fields = "option-data valid-lifetime next-server boot-file-name ";
const std::string policies = fields + "match-client-id rapid-commit reservations-global ";
const std::string guards =
    "client-class client-classes require-client-classes evaluate-additional-classes ";

template <class RuleValue>
RuleValue parsed(const KeaJson& json, Family family, const std::string& what) {
  std::string text = json.text();
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
  const auto value = RuleValue::parse(text);
  if (!value || (text.find(':') == text.npos) != (family == Family::v4)) {
    fail(json.place, in_quotes(json.text()) + " is no " + std::string(name_of(family)) + " " + what,
         "correct it");
  }
  return *value;
}

std::string identifier_of(const KeaJson& json) {
  const auto bytes = parse_bytes(json.text());
  if (!bytes)
    fail(json.place, in_quotes(json.key) + " is malformed", "write it like 01:02 or 'text'");
  return *bytes;
}

struct KeaScope {
  Layers required;  // classes that count only here
  Layers layers;    // those of the network and the subnet
  std::string link;
  MatchCondition admits;
  std::vector<const KeaJson*> relays;
  std::string interface_id;
};

class KeaConfigReader {
 public:
  KeaConfigReader(Family family, const Job& job, SourceModel& site)
      : family_(family), job_(job), site_(site), options_(family, site.notes) {}

  void read(const KeaJson& server) {
    note_others(server,
                policies + subnets_key() +
                    " interfaces-config shared-networks reservations option-def client-classes "
                    "decline-probation-period",
                site_.notes);
    if (const KeaJson* config = server.find("interfaces-config")) read_interfaces(*config);
    options_.define(server);
    Rules& defaults = site_.new_layer() = options_.containers();
    defaults.push_back(time_rule(server.place, keys::lease_time, kea_lease_s));
    if (const KeaJson* time = server.find("decline-probation-period");
        time && time->number() != 0) {
      defaults.push_back({time->place, keys::setting("decline-time"),
                          toml_duration(static_cast<Seconds>(time->number()))});
    }
    const KeaClasses classes(family_, server, options_, site_);
    classes_ = &classes;
    global_ = {&defaults, &layer_of(server)};
    read_subnets(server, {});
    for (const KeaJson& network : server.items_at("shared-networks")) {
      note_others(network, policies + guards + subnets_key() + " name interface interface-id relay",
                  site_.notes);
      read_subnets(network, enter(network, {.link = network.at("name").text()}));
    }
    read_global_hosts(server);
  }

 private:
  std::string subnets_key() const { return family_ == Family::v4 ? "subnet4" : "subnet6"; }

  void read_interfaces(const KeaJson& config) {
    note_others(config, "interfaces", site_.notes);
    for (const KeaJson& entry : config.items_at("interfaces")) {
      const std::string name = entry.text().substr(0, entry.text().find('/'));
      if (name != "*") {
        site_.interfaces.push_back(name);
      } else if (job_.interfaces.empty()) {
        site_.notes.add(entry.place, "\"*\" is not carried over",
                        "add a [[port]] for each interface");
      }
    }
  }

  Rules& layer_of(const KeaJson& scope) {
    Rules& rules = site_.new_layer();
    options_.read(scope, rules);
    read_fields(scope, site_.notes, rules);
    const auto read_switch = [&](std::string_view key, const std::string& ours, std::string on) {
      const KeaJson* flag = scope.find(key);
      if (flag == nullptr) return;
      rules.push_back(
          {flag->place, keys::setting(ours), flag->flag() ? std::optional(on) : std::nullopt});
    };
    read_switch("rapid-commit", "rapid-commit", "true");
    read_switch("match-client-id", "identify-by", toml_string("client-id"));
    uses_global_hosts_ |=
        scope.flag_at("reservations-global") || scope.text_at("reservation-mode") == "global";
    return rules;
  }

  MatchCondition admitted(const MatchCondition& outer, const KeaJson& scope) {
    MatchCondition both = MatchCondition::unknown();
    site_.notes.attempt(scope.place, [&] { both = outer && classes_->admitted_by(scope); });
    return both;
  }

  KeaScope enter(const KeaJson& json, KeaScope scope) {
    const Layers required = classes_->required_by(json);
    scope.required.insert(scope.required.begin(), required.begin(), required.end());
    scope.layers.push_back(&layer_of(json));
    scope.admits = admitted(scope.admits, json);
    scope.interface_id = json.text_at("interface-id", scope.interface_id);
    if (const KeaJson* relay = json.find("relay")) {
      for (const KeaJson& address : relay->items_at("ip-addresses"))
        scope.relays.push_back(&address);
      if (const KeaJson* address = relay->find("ip-address")) scope.relays.push_back(address);
    }
    return scope;
  }

  void read_subnets(const KeaJson& parent, const KeaScope& outer) {
    const size_t first = site_.subnets.size();
    std::vector<const KeaJson*> relays;
    for (const KeaJson& subnet : parent.items_at(subnets_key())) {
      const KeaScope scope = enter(subnet, outer);
      read_subnet(subnet, scope);
      relays.insert(relays.end(), scope.relays.begin(), scope.relays.end());
      if (outer.link.empty()) note_relays(std::exchange(relays, {}), site_.subnets.size() - 1);
    }
    note_relays(relays, first);
  }

  // Leasehold finds a link by the subnet that the relay's address is in.
  void note_relays(const std::vector<const KeaJson*>& relays, size_t first_of_link) {
    for (const KeaJson* relay : relays) {
      const auto address = parsed<Address>(*relay, family_, "address");
      const auto has_it = [&](auto& subnet) { return subnet.cidr.range().contains(address); };
      if (std::ranges::any_of(std::span(site_.subnets).subspan(first_of_link), has_it)) continue;
      site_.notes.add(relay->place, "a relay outside its subnet is not carried over",
                      "add a [[subnet]] for the relay's address, and give both the same link");
    }
  }

  void read_subnet(const KeaJson& json, const KeaScope& scope) {
    note_others(
        json,
        policies + guards + "subnet id interface interface-id relay pools pd-pools reservations",
        site_.notes);
    SourceSubnet subnet{json.place, parsed<Prefix>(json.at("subnet"), family_, "prefix"),
                        scope.link, global_};
    subnet.cidr.address = subnet.cidr.range().first;
    subnet.admits = scope.admits;
    // It names the whole link, which one subnet does for all.
    if (!scope.interface_id.empty() && interface_ids_.insert(scope.interface_id).second)
      subnet.interface_ids = {scope.interface_id};
    for (const Layers& more : {scope.required, Layers{&classes_->option_rules()}, scope.layers,
                               Layers{&classes_->field_rules()}})
      subnet.layers.insert(subnet.layers.end(), more.begin(), more.end());
    for (const KeaJson& pool : json.items_at("pools")) {
      note_others(pool, guards + "pool pool-id option-data", site_.notes);
      subnet.pools.push_back(pool_of(pool, parsed<Range>(pool.at("pool"), family_, "range")));
      if (!subnet.cidr.range().contains(subnet.pools.back().range))
        fail(pool.place, "the pool lies outside its subnet", "move it to one that contains it");
    }
    for (const KeaJson& pool : json.items_at("pd-pools"))
      subnet.pools.push_back(prefix_pool_of(pool));
    for (const KeaJson& host : json.items_at("reservations")) read_host(host, subnet.cidr.address);
    if (const KeaJson* interface = json.find("interface")) note_interface(*interface, subnet.cidr);
    site_.subnets.push_back(std::move(subnet));
  }

  void note_interface(const KeaJson& interface, Prefix cidr) {
    const auto is_inside = [&](auto& own) { return cidr.range().contains(own.prefix.address); };
    if (interface.text().empty() || std::ranges::any_of(job_.own_addresses, is_inside)) return;
    site_.notes.add(interface.place, "Leasehold finds an interface's subnet by its addresses",
                    "see that " + in_quotes(interface.text()) + " has one in " + to_string(cidr));
  }

  SourcePool pool_of(const KeaJson& json, Range range) {
    SourcePool pool{json.place, range, 0, admitted({}, json), classes_->required_by(json)};
    pool.layers.push_back(&layer_of(json));
    return pool;
  }

  SourcePool prefix_pool_of(const KeaJson& json) {
    note_others(json, guards + "prefix prefix-len delegated-len pool-id option-data", site_.notes);
    const int64_t length = json.at("prefix-len").number();
    const int64_t delegated = json.at("delegated-len").number();
    if (length == 0 || length > delegated || delegated > 128)
      fail(json.place, "the lengths do not fit", "keep prefix-len <= delegated-len <= 128");
    const Prefix prefix{parsed<Address>(json.at("prefix"), Family::v6, "address"),
                        static_cast<uint8_t>(length)};
    SourcePool pool = pool_of(json, prefix.range());
    pool.delegated_length = static_cast<uint8_t>(delegated);
    return pool;
  }

  void read_global_hosts(const KeaJson& server) {
    for (const KeaJson& host : server.items_at("reservations")) {
      if (uses_global_hosts_) {
        read_host(host, std::nullopt);
      } else {
        site_.notes.add(host.place, "the reservation is left out, as Kea does not use it either",
                        "set reservations-global, and import it again");
      }
    }
  }

  void read_host(const KeaJson& json, std::optional<Address> near) {
    note_others(json,
                fields +
                    "hw-address client-id duid circuit-id ip-address ip-addresses hostname "
                    "prefixes client-classes",
                site_.notes);
    SourceHost host{
        .place = json.place, .family = family_, .name = json.text_at("hostname"), .near = near};
    Rules& name = site_.new_layer();
    if (!host.name.empty() && family_ == Family::v4)
      name.push_back({json.place, keys::option(family_, 12), host.name, config::OptionType::text});
    host.layers = {&name, &layer_of(json)};
    for (const KeaJson& member : json.members()) {
      if (is_among(member.key, "client-id duid")) host.client_ids.push_back(identifier_of(member));
      if (member.key == "circuit-id") host.circuit_ids.push_back(identifier_of(member));
      if (member.key == "hw-address") read_mac(member, host);
      if (member.key == "ip-address" && member.text() != "0.0.0.0")
        host.addresses.push_back(parsed<Address>(member, family_, "address"));
    }
    for (const KeaJson& address : json.items_at("ip-addresses"))
      host.addresses.push_back(parsed<Address>(address, family_, "address"));
    for (const KeaJson& prefix : json.items_at("prefixes"))
      host.prefixes.push_back(parsed<Prefix>(prefix, Family::v6, "prefix"));
    for (const KeaJson& each : json.items_at("client-classes"))
      host.tags.push_back(tag_of_class(each.text()));
    site_.hosts.push_back(std::move(host));
  }

  void read_mac(const KeaJson& json, SourceHost& host) {
    const std::string bytes = identifier_of(json);
    if (bytes.size() == sizeof(Mac)) return host.macs.push_back(Mac::from(bytes_of(bytes).data()));
    site_.notes.add(json.place, "only an Ethernet address is carried over",
                    "put an InfiniBand port's GUID in client-ids");
  }

  Family family_;
  const Job& job_;
  SourceModel& site_;
  KeaOptions options_;
  const KeaClasses* classes_ = nullptr;
  Layers global_;
  std::set<std::string> interface_ids_;
  bool uses_global_hosts_ = false;
};

}  // namespace

void read_kea_config(const Job& job, SourceFiles& files, SourceModel& site) {
  site.pools_beat_classes = true;
  for (const std::string& path : job.paths) {
    const KeaJson file = formats::parse_kea_json(files.open(path), files);
    const bool is_map = file.kind == KeaJson::Kind::map;
    const KeaJson* v4 = is_map ? file.find("Dhcp4") : nullptr;
    const KeaJson* v6 = is_map ? file.find("Dhcp6") : nullptr;
    if (v4 == nullptr && v6 == nullptr)
      fail(file.place, "there is neither Dhcp4 nor Dhcp6", "give kea-dhcp4.conf or kea-dhcp6.conf");
    note_others(file, "Dhcp4 Dhcp6", site.notes);
    if (v4 != nullptr) KeaConfigReader(Family::v4, job, site).read(*v4);
    if (v6 != nullptr) KeaConfigReader(Family::v6, job, site).read(*v6);
  }
}

}  // namespace leasehold::importer
