#include "tools/leasectl/import/dnsmasq/options.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "control/config/values.h"
#include "control/formats/dnsmasq/option_line.h"
#include "tools/leasectl/import/option_values.h"

namespace leasehold::importer::masq {
namespace {

using formats::dnsmasq::after_prefix;
using Fields = std::vector<formats::dnsmasq::LineField>;

// By their numbers in option 93.
constexpr std::string_view architecture_names[] = {
    "x86pc",    "pc98",       "ia64-efi",   "alpha",  "arc-x86",   "intel-lean-client",
    "ia32-efi", "x86-64-efi", "xscale-efi", "bc-efi", "arm32-efi", "arm64-efi"};

// From the weakest. Within one rank the later line wins.
enum Rank : uint8_t { boot, tagged_boot, service, untagged, of_range, tagged, rank_count };

// What stands before an option's code.
struct Preamble {
  std::vector<std::string> tags;
  std::optional<std::string> vendor_class;
  std::optional<int64_t> container;
  std::optional<int64_t> enterprise;

  bool is_suboption() const { return vendor_class || container || enterprise; }
};

// A word that is nothing else is a tag, as in dnsmasq's older syntax.
Preamble take_preamble(Fields& fields) {
  Preamble preamble;
  for (; fields.size() > 1; fields.erase(fields.begin())) {
    const std::string& text = fields.front().text;
    if (parse_decimal<int64_t>(text) || is_among(normalized(text), "option:* option6:*")) break;
    if (const auto vendor = formats::dnsmasq::after_prefix(text, "vendor:")) {
      preamble.vendor_class = *vendor;
    } else if (const auto code = formats::dnsmasq::after_prefix(text, "encap:")) {
      preamble.container = parse_decimal<int64_t>(*code).value_or(0);
    } else if (const auto number = formats::dnsmasq::after_prefix(text, "vi-encap:")) {
      preamble.enterprise = parse_decimal<int64_t>(*number).value_or(0);
    } else {
      preamble.tags.emplace_back(
          formats::dnsmasq::after_prefix(text, "tag:")
              .value_or(formats::dnsmasq::after_prefix(text, "net:").value_or(text)));
    }
  }
  return preamble;
}

class DnsmasqOptionReader {
 public:
  DnsmasqOptionReader(Family family, const Tags& tags, Address own, Notes& notes)
      : family_(family), tags_(tags), own_(own), notes_(notes) {}

  void read_option(const Directive& directive) {
    Fields fields = directive.fields();
    const Preamble preamble = take_preamble(fields);
    const std::string name = fields.front().text;
    // A sub-option's value goes by its look, as that of an option without a standard does.
    const bool v6 = formats::dnsmasq::after_prefix(name, "option6:").has_value();
    if (preamble.is_suboption()) fields.front().text = v6 ? "option6:1000" : "224";
    if (v6 && family_ == Family::v4) return;
    if (!v6 && family_ == Family::v6 && name != "59") return;
    const formats::dnsmasq::OptionLine line = parse(fields, directive.place);
    if (line.family != family_) return;
    Rule rule{directive.place, keys::option(family_, line.option.code)};
    if (!line.option.withheld) rule.value = text_of(line.option.value);
    rule.always = directive.name == "dhcp-option-force";
    rule.when = tags_.all_of(family_, directive.place, preamble.tags);
    Rules& rank = ranks_[rank_of(preamble.tags)];
    if (preamble.is_suboption()) {
      encapsulate(preamble, name.substr(name.find(':') + 1), rule, rank);
    } else if (family_ == Family::v4 && line.option.code == 255) {
      rule.key = keys::boot_server;
      if (rule.value) rule.value = config::describe_option(family_, 16, line.option.value);
      return rank.push_back(rule);
    }
    rank.push_back(checked_option(family_, name, rule));
  }

  // dhcp-boot=[tag:TAG,]FILE[,SERVER-NAME[,SERVER]]
  void read_boot(const Directive& directive) {
    std::vector<std::string> fields = directive.texts();
    const std::vector<std::string> names = take_tags(fields);
    fields.resize(3);
    if (!fields[1].empty() && fields[1] != fields[2]) {
      notes_.add(directive.place, "the server's name is not carried over",
                 "if clients load from it, set its address as the profile's server");
    }
    add_boot(directive.place, fields[0], fields[2], tags_.all_of(family_, directive.place, names),
             ranks_[names.empty() ? boot : tagged_boot]);
  }

  // pxe-service=[tag:TAG,]ARCHITECTURE,TEXT[,FILE|TYPE[,SERVER]]. The first is the menu's default.
  void read_service(const Directive& directive) {
    std::vector<std::string> fields = directive.texts();
    std::vector<std::string> names = take_tags(fields);
    fields.resize(4);
    const auto named = std::ranges::find(architecture_names, normalized(fields[0]));
    const int64_t number = named != std::end(architecture_names)
                               ? named - std::begin(architecture_names)
                               : parse_decimal<int64_t>(fields[0]).value_or(-1);
    if (number < 0 || number > UINT16_MAX)
      fail(directive.place, in_quotes(fields[0]) + " is no architecture", "give its number");
    const std::string wire{static_cast<char>(number >> 8), static_cast<char>(number)};
    const MatchCondition when = tags_.all_of(family_, directive.place, names) &&
                                MatchCondition(make_fact({Subject::Kind::architecture}, {{wire}}));
    if (!menus_.emplace(number, names).second ||
        parse_decimal<int64_t>(fields[2]).value_or(0) != 0) {
      throw Unsupported(
          "of a PXE menu only the first entry is carried over, and no boot server type",
          "let iPXE or the boot loader show a menu");
    }
    if (fields[2] == "0") fields[2].clear();
    if (!fields[2].empty() && fields[2].find('.') == std::string::npos) fields[2] += ".0";
    Rules rules;
    add_boot(directive.place, fields[2], fields[3], when, rules);
    ranks_[service].insert(ranks_[service].begin(), rules.begin(), rules.end());
  }

  Rules finish() && {
    Rules all;
    for (Rules& rank : ranks_) std::ranges::move(rank, std::back_inserter(all));
    return all;
  }

 private:
  Rank rank_of(const std::vector<std::string>& names) const {
    if (names.empty()) return untagged;
    const auto is_ranges = [&](const std::string& name) { return tags_.is_of_range(name); };
    return std::ranges::any_of(names, is_ranges) && names.size() == 1 ? of_range : tagged;
  }

  formats::dnsmasq::OptionLine parse(Fields fields, SourceLocation place) const {
    // In a route, 0.0.0.0 means that there is no router.
    const bool is_routes = is_among(fields[0].text, "121 249 option:classless-static-route");
    for (formats::dnsmasq::LineField& field : fields) {
      if (!own_ || is_routes || !is_among(field.text, "0.0.0.0 [::]")) continue;
      field.text = own_.is_v4() ? to_string(own_) : "[" + to_string(own_) + "]";
    }
    return formats::dnsmasq::parse_option_line(line_of(fields), place.line);
  }

  void encapsulate(const Preamble& preamble, const std::string& code, Rule& rule, Rules& into) {
    const bool v4 = family_ == Family::v4;
    const int64_t outer = preamble.container.value_or(preamble.enterprise ? (v4 ? 125 : 17) : 43);
    const int64_t inner = parse_decimal<int64_t>(code).value_or(0);
    if (std::min(outer, inner) < 1 || std::max(outer, inner) > (v4 ? 254 : UINT16_MAX))
      throw Unsupported("the sub-option has no valid code", "give both codes as numbers");
    const auto contain = [&](const std::string& space, int64_t at, std::string what,
                             Framing framing) {
      into.push_back({.place = rule.place,
                      .key = {Key::Kind::container, space, static_cast<uint32_t>(at)},
                      .value = std::move(what),
                      .framing = framing});
    };
    const Framing plain = v4 ? Framing{1, 1} : Framing{2, 2};
    std::string space = std::to_string(outer);
    if (preamble.enterprise) {
      contain(top_space(family_), outer, "vendors", {4, static_cast<uint8_t>(v4 ? 1 : 0)});
      space = "vendor " + std::to_string(*preamble.enterprise);
      contain("vendors", *preamble.enterprise, space, plain);
    } else {
      contain(top_space(family_), outer, space, plain);
    }
    rule.key = {Key::Kind::option, space, static_cast<uint32_t>(inner)};
    if (preamble.vendor_class.value_or("").empty()) return;
    rule.when =
        rule.when && MatchCondition(make_fact({Subject::Kind::vendor_class},
                                              {{preamble.vendor_class.value_or(""), true}}));
  }

  void add_boot(SourceLocation place, const std::string& file, std::string server,
                const MatchCondition& when, Rules& into) {
    const auto address = Address::parse(server);
    if (!server.empty() && (!address || !address->is_v4())) {
      notes_.add(place, "a boot server that is a name is left out",
                 "set its address as the profile's server");
    }
    if (!address || !address->is_v4() || address->as_v4() == 0) server.clear();
    into.push_back({.place = place, .key = keys::boot_file, .value = file, .when = when});
    into.push_back({.place = place, .key = keys::boot_server, .value = server, .when = when});
  }

  Family family_;
  const Tags& tags_;
  Address own_;
  Notes& notes_;
  std::array<Rules, rank_count> ranks_;
  std::set<std::pair<int64_t, std::vector<std::string>>> menus_;
};

}  // namespace

Rules read_options(Family family, Directives& directives, const Tags& tags, Address own,
                   Notes& notes) {
  DnsmasqOptionReader reader(family, tags, own, notes);
  directives.for_each("dhcp-option dhcp-option-force", notes,
                      [&](const Directive& each) { reader.read_option(each); });
  if (family == Family::v4) {
    directives.for_each("dhcp-boot", notes, [&](const Directive& each) { reader.read_boot(each); });
    directives.for_each("pxe-service", notes,
                        [&](const Directive& each) { reader.read_service(each); });
  }
  return std::move(reader).finish();
}

}  // namespace leasehold::importer::masq
