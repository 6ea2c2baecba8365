// dnsmasq has no scopes: its ranges imply the subnets, and its tags do the rest.

#include <algorithm>

#include "base/text.h"
#include "control/formats/dnsmasq/host_line.h"
#include "tools/leasectl/import/dnsmasq/defaults.h"
#include "tools/leasectl/import/dnsmasq/options.h"
#include "tools/leasectl/import/option_values.h"

namespace leasehold::importer {
namespace {

using namespace masq;

constexpr Family families[] = {Family::v4, Family::v6};

class DnsmasqConfigReader {
 public:
  DnsmasqConfigReader(const Job& job, SourceFiles& files, SourceModel& site)
      : job_(job),
        site_(site),
        notes_(site.notes),
        lines_(job.paths, files),
        has_option_files_(lines_.has("dhcp-optsdir dhcp-optsfile")),
        tags_(site.notes, lines_.has("dhcp-hostsdir dhcp-hostsfile")),
        defaults_(lines_, job.own_addresses, site.notes) {}

  void read() {
    // Leasehold does these anyway.
    lines_.take(
        "bind-interfaces bind-dynamic dhcp-authoritative dhcp-no-override no-ping "
        "dhcp-ignore-clid");
    read_interfaces();
    read_paths();
    for_each("dhcp-range", [&](const Directive& each) {
      ranges_.push_back(parse_range(each, job_.own_addresses, notes_));
    });
    make_subnets();
    for_each("dhcp-host", [&](const Directive& each) { read_host(each); });
    tags_.read(lines_);
    for (const Family family : families) read_rules(family);
    tags_.name_classes(has_option_files_, site_);
    lines_.note_unread(notes_);
  }

 private:
  void for_each(std::string_view names, const std::function<void(const Directive&)>& read) {
    lines_.for_each(names, notes_, read);
  }

  void read_interfaces() {
    std::vector<std::string>& names = site_.interfaces;
    for_each("interface", [&](const Directive& each) {
      if (each.value.find('*') != std::string::npos)
        throw Unsupported("a wildcard is not carried over", "add a [[port]] for each interface");
      for (const std::string& name : each.texts()) names.push_back(name);
    });
    for_each("listen-address", [&](const Directive& each) {
      for (const std::string& text : each.texts()) read_listen_address(each.place, text);
    });
    for_each("except-interface no-dhcp-interface", [&](const Directive& each) {
      for (const std::string& name : each.texts()) std::erase(names, name);
    });
    std::erase_if(names, [](const std::string& name) { return name.empty() || name == "lo"; });
  }

  void read_listen_address(SourceLocation place, const std::string& text) {
    const auto address = Address::parse(text);
    if (!address) fail(place, in_quotes(text) + " is no address", "correct it");
    if (is_among(text, "127.* ::1")) return;
    defaults_.listen_on(*address);
    for (const OwnAddress& own : job_.own_addresses) {
      if (own.prefix.address == *address) return site_.interfaces.push_back(own.interface);
    }
    notes_.add(place, "no interface of this machine has " + text,
               "add a [[port]] for the one that will");
  }

  void read_paths() {
    for (const auto& [theirs, ours] : {std::pair{"dhcp-hostsdir", "hosts-dir"},
                                       {"dhcp-hostsfile", "hosts-file"},
                                       {"dhcp-optsdir", "opts-dir"},
                                       {"dhcp-optsfile", "opts-file"}}) {
      std::vector<std::string> paths;
      for (const Directive* each : lines_.take(theirs))
        paths.push_back(toml_string(each->texts()[0]));
      if (!paths.empty()) site_.dnsmasq.set(ours, toml_items(paths));
    }
    for (const Directive* each : lines_.take("dhcp-leasefile"))
      site_.dnsmasq.set("lease-file", toml_string(each->texts()[0]));
    for (const Directive* each : lines_.take("dhcp-script")) {
      site_.consumers = {{{{"name", toml_string("dnsmasq-script")},
                           {"dnsmasq-script", toml_string(each->texts()[0])}}}};
    }
  }

  // A subnet has the tags that all of its ranges set.
  void make_subnets() {
    std::map<Prefix, size_t> by_cidr;
    for (const RangeLine& range : ranges_) {
      const auto [entry, is_new] = by_cidr.emplace(range.cidr, site_.subnets.size());
      if (is_new) site_.subnets.push_back({range.place, range.cidr});
      if (is_new) ranges_of_.emplace_back();
      ranges_of_[entry->second].push_back(&range);
      site_.has_proxy |= range.is_proxy;
      Facts& tags = site_.subnets[entry->second].tags;
      const Facts own = tags_of(range);
      if (is_new) tags = own;
      if (tags != own && has_option_files_) {
        notes_.add(range.place, "the options files see only the tags that a subnet's ranges share",
                   "give its ranges the same tag");
      }
      if (tags != own) tags.clear();
    }
    name_interfaces();
  }

  Facts tags_of(const RangeLine& range) {
    if (range.sets.empty()) return {};
    return {tags_.give(Subject::Kind::range_tag, range.sets)};
  }

  // A request has the name of its interface as a tag.
  void name_interfaces() {
    const auto& names = job_.interfaces.empty() ? site_.interfaces : job_.interfaces;
    if (std::set(names.begin(), names.end()).size() == 1) {
      for (const Family family : families) tags_.add(family, names.front(), {});
      return;
    }
    for (SourceSubnet& subnet : site_.subnets) {
      for (const OwnAddress& own : job_.own_addresses) {
        if (!subnet.cidr.range().contains(own.prefix.address)) continue;
        subnet.tags.push_back(tags_.give(Subject::Kind::range_tag, own.interface));
        break;
      }
    }
  }

  void read_host(const Directive& directive) {
    const formats::dnsmasq::HostLine line =
        formats::dnsmasq::parse_host_line(directive.value, directive.place.line);
    if (line.pattern) return read_wildcard(line, formats::dnsmasq::to_string(*line.pattern));
    SourceHost host{.place = directive.place,
                    .name = line.name,
                    .macs = line.macs,
                    .addresses = line.addresses};
    for (const Buffer& id : line.client_ids) host.client_ids.emplace_back(text_of(id));
    for (const std::string& tag : line.tags)
      host.tags.push_back(tags_.give(Subject::Kind::host_tag, tag));
    if (!line.tags.empty() && has_option_files_) {
      notes_.add(directive.place, "the options files do not see the tags of this host",
                 "move the line to a hosts-file");
    }
    if (!line.name.empty() && line.addresses.empty() && !line.ignored) {
      notes_.add(directive.place,
                 "the host takes pool addresses, though dnsmasq looks its name up in /etc/hosts",
                 "if it is listed there, give the host that address");
    }
    Rules& rules = site_.new_layer();
    if (line.lease_time != 0)
      rules.push_back(
          time_rule(host.place, keys::lease_time, std::max<Seconds>(line.lease_time, 120)));
    if (line.ignored) rules.push_back({host.place, keys::setting("ignore"), "true"});
    if (!line.name.empty()) {
      rules.push_back({host.place, keys::option(Family::v4, 12),
                       line.name.substr(0, line.name.find('.')), config::OptionType::text});
    }
    host.layers = {&rules};
    const auto has_subnet = [&](Family family) {
      return std::ranges::count(site_.subnets, family, &SourceSubnet::family) != 0;
    };
    for (const Family family : families) {
      host.family = family;
      if (has_subnet(family) || (family == Family::v4 && !has_subnet(Family::v6)))
        site_.hosts.push_back(host);
    }
  }

  void read_wildcard(const formats::dnsmasq::HostLine& line, const std::string& pattern) {
    const MatchCondition who = mac_condition(pattern);
    if (line.ignored && who.is_always()) {
      for (SourceSubnet& subnet : site_.subnets) subnet.admits = MatchCondition(known_host());
      return;
    }
    for (const std::string& tag : line.tags) {
      for (const Family family : families) tags_.add(family, tag, who);
    }
    throw Unsupported("a wildcard makes no host here, and only its tags are carried over",
                      "move the line to a hosts-file to keep the rest");
  }

  void read_rules(Family family) {
    std::set<Address> own;
    for (const SourceSubnet& subnet : site_.subnets) {
      if (subnet.family() == family) own.insert(defaults_.own_address_in(subnet.cidr));
    }
    Rules& rules = site_.new_layer() =
        read_options(family, lines_, tags_, own.size() == 1 ? *own.begin() : Address(), notes_);
    MatchCondition admits;
    for_each("dhcp-ignore",
             [&](const Directive& each) { read_ignore(family, each, admits, rules); });
    read_switches(family, rules);
    if (own.empty()) note_unused(family, rules);
    for (size_t i = 0; i < site_.subnets.size(); ++i) {
      SourceSubnet& subnet = site_.subnets[i];
      if (subnet.family() != family) continue;
      subnet.admits = subnet.admits.is_always() ? admits : subnet.admits && admits;
      Rules& defaults = site_.new_layer() = defaults_.of(subnet, *ranges_of_[i].front());
      subnet.layers = {&defaults, &rules};
      defaults_.add_own_address(subnet, defaults);
      for (const RangeLine* range : ranges_of_[i]) add_pool(*range, *ranges_of_[i].front(), subnet);
    }
  }

  void note_unused(Family family, const Rules& rules) {
    for (const Rule& rule : rules) {
      if (rule.key.kind == Key::Kind::setting || !rule.value) continue;
      notes_.add(rule.place,
                 std::string("this is left out, as there is no range for ") +
                     (family == Family::v4 ? "IPv4" : "IPv6"),
                 "add one and import it again, if it is needed");
    }
  }

  // To ignore those who lack a tag is to admit those who have it.
  void read_ignore(Family family, const Directive& directive, MatchCondition& admits,
                   Rules& rules) {
    std::vector<std::string> fields = directive.texts();
    std::vector<std::string> names = take_tags(fields);
    names.insert(names.end(), fields.begin(), fields.end());
    const MatchCondition who = tags_.all_of(family, directive.place, names);
    if (who.holds_for({})) {
      admits = admits && !who;
    } else {
      rules.push_back(
          {.place = directive.place, .key = keys::setting("ignore"), .value = "true", .when = who});
    }
  }

  // dnsmasq names itself as the default router unless ra-param gives that a lifetime of 0.
  void read_switches(Family family, Rules& rules) {
    const auto turn_on = [&](std::string_view theirs, const std::string& ours) {
      for (const Directive* each : lines_.take(theirs))
        rules.push_back({each->place, keys::setting(ours), "true"});
    };
    if (family == Family::v4) return turn_on("dhcp-rapid-commit", "rapid-commit");
    bool is_router = true;
    for_each("ra-param", [&](const Directive& each) {
      std::vector<std::string> numbers = each.texts();
      numbers.erase(numbers.begin());
      std::erase_if(numbers, [](auto& text) { return is_among(text, "mtu:* high low"); });
      is_router &= numbers.size() < 2 || numbers[1] != "0";
      if (each.texts().size() == 3 && numbers == std::vector<std::string>{"0", "0"}) return;
      throw Unsupported("of ra-param only a router lifetime of 0 is carried over",
                        "let radvd advertise if the rest matters");
    });
    turn_on("enable-ra", "router-advertisements");
    if (is_router) turn_on("enable-ra", "default-route");
  }

  void add_pool(const RangeLine& range, const RangeLine& first, SourceSubnet& subnet) {
    if (!range.pool) {
      if (range.needs.empty()) return;
      return notes_.add(range.place,
                        "the range's tag: is not carried over, so it serves all its hosts",
                        "set ignore for those that it is not to serve");
    }
    SourcePool pool{.place = range.place,
                    .range = *range.pool,
                    .admits = MatchCondition::unknown(),
                    .tags = tags_of(range)};
    notes_.attempt(range.place,
                   [&] { pool.admits = tags_.all_of(subnet.family(), range.place, range.needs); });
    if (range.lease_time != first.lease_time)
      pool.layers = {
          &(site_.new_layer() = {time_rule(range.place, keys::lease_time, range.lease_time)})};
    subnet.pools.push_back(std::move(pool));
  }

  const Job& job_;
  SourceModel& site_;
  Notes& notes_;
  Directives lines_;
  bool has_option_files_;
  Tags tags_;
  Defaults defaults_;
  std::vector<RangeLine> ranges_;
  std::vector<std::vector<const RangeLine*>> ranges_of_;  // for each of the site's subnets
};

}  // namespace

void read_dnsmasq_config(const Job& job, SourceFiles& files, SourceModel& site) {
  DnsmasqConfigReader(job, files, site).read();
}

}  // namespace leasehold::importer
