#include "tools/leasectl/import/dnsmasq/tags.h"

#include <algorithm>

#include "base/text.h"
#include "control/formats/dnsmasq/option_line.h"
#include "tools/leasectl/import/boot.h"

namespace leasehold::importer::masq {
namespace {

using formats::dnsmasq::after_prefix;
using enum Subject::Kind;

constexpr Family families[] = {Family::v4, Family::v6};

std::string without_set(const std::string& field) {
  return std::string(formats::dnsmasq::after_prefix(field, "set:")
                         .value_or(formats::dnsmasq::after_prefix(field, "net:").value_or(field)));
}

MatchCondition equal_to(Subject::Kind kind, const std::string& text) {
  const auto bytes = formats::dnsmasq::parse_colon_hex(text);
  return MatchCondition(make_fact({kind}, {{bytes ? std::string(text_of(*bytes)) : text}}));
}

}  // namespace

std::vector<std::string> take_tags(std::vector<std::string>& fields) {
  std::vector<std::string> names;
  for (; !fields.empty(); fields.erase(fields.begin())) {
    auto name = formats::dnsmasq::after_prefix(fields.front(), "tag:");
    if (!name) name = formats::dnsmasq::after_prefix(fields.front(), "net:");
    if (!name) break;
    names.emplace_back(*name);
  }
  return names;
}

MatchCondition mac_condition(std::string_view pattern) {
  std::string prefix;
  const auto groups = split(pattern, ":-");
  const auto stars = std::ranges::find(groups, "*");
  for (const std::string_view group : std::span(groups.begin(), stars))
    prefix += std::string(group) + ":";
  const auto bytes = prefix.empty() ? Buffer(1) : formats::dnsmasq::parse_colon_hex(prefix + "0");
  if (!bytes || groups.size() != sizeof(Mac) ||
      std::count(stars, groups.end(), "*") != groups.end() - stars)
    throw Unsupported("the MAC is not carried over", "give six bytes, with any stars at the end");
  if (prefix.empty()) return {};
  return MatchCondition(make_fact({mac}, {{std::string(bytes->begin(), bytes->end() - 1), true}}));
}

std::string line_of(std::span<const formats::dnsmasq::LineField> fields) {
  std::string line;
  for (const formats::dnsmasq::LineField& field : fields) {
    if (&field != fields.data()) line += ',';
    if (field.is_quoted) line += '"';
    for (const char letter : field.text) {
      if (field.is_quoted && (letter == '"' || letter == '\\')) line += '\\';
      line += letter;
    }
    if (field.is_quoted) line += '"';
  }
  return line;
}

Tags::Tags(Notes& notes, bool has_host_files) : notes_(notes), has_host_files_(has_host_files) {
  for (const Family family : families) add(family, "known", MatchCondition(known_host()));
  add(Family::v6, "dhcpv6", {});
}

void Tags::add(Family family, const std::string& name, const MatchCondition& who) {
  const auto [entry, is_new] = holders_.emplace(std::pair(name, family), who);
  if (!is_new) entry->second = entry->second || who;
}

Fact Tags::give(Subject::Kind kind, const std::string& name) {
  Fact& fact = given_[{kind, name}];
  if (fact != nullptr) return fact;
  fact = make_fact({.kind = kind, .tag = name});
  for (const Family family : families) add(family, name, MatchCondition(fact));
  if (kind == range_tag) of_ranges_.insert(name);
  return fact;
}

void Tags::read(Directives& directives) {
  directives.for_each(
      "dhcp-match dhcp-vendorclass dhcp-userclass dhcp-mac dhcp-circuitid dhcp-remoteid "
      "dhcp-subscrid dhcp-name-match",
      notes_, [&](const Directive& directive) {
        try {
          read_matcher(directive);
        } catch (const Error&) {
          const std::string name = without_set(directive.texts().front());
          for (const Family family : families) add(family, name, MatchCondition::unknown());
          throw;
        }
      });
  directives.for_each("tag-if", notes_, [&](const Directive& each) { read_tag_if(each); });
}

void Tags::read_matcher(const Directive& directive) {
  const std::vector<formats::dnsmasq::LineField> fields = directive.fields();
  const SourceLocation place = directive.place;
  if (fields.size() < 2) fail(place, directive.name + " has nothing to match", "add a value");
  const std::string name = without_set(fields.front().text);
  const std::string& value = fields.back().text;
  std::optional<Family> only;
  MatchCondition who;
  if (directive.name == "dhcp-match") {
    who = match_option(place, line_of(std::span(fields).subspan(1)), only.emplace());
  } else if (directive.name == "dhcp-vendorclass") {
    if (!formats::dnsmasq::after_prefix(fields[1].text, "enterprise:")) only = Family::v4;
    who = match_text(place, {vendor_class}, value);
  } else if (directive.name == "dhcp-userclass") {
    who = match_text(place, {user_class}, value);
  } else if (directive.name == "dhcp-mac") {
    who = mac_condition(value);
  } else if (is_among(directive.name, "dhcp-circuitid dhcp-remoteid")) {
    only = Family::v4;
    who = equal_to(directive.name == "dhcp-circuitid" ? circuit_id : remote_id, value);
  } else if (directive.name == "dhcp-name-match") {
    only = Family::v4;
    const bool is_prefix = value.ends_with('*');
    who = MatchCondition(make_fact(
        {option, 12}, {{value.substr(0, value.size() - (is_prefix ? 1 : 0)), is_prefix}}));
  } else {
    throw Unsupported("no client gets this tag: a class cannot test the subscriber-id",
                      "match on circuit-id or remote-id");
  }
  for (const Family family : families) {
    if (only.value_or(family) == family) add(family, name, who);
  }
  matched_.emplace(name, place);
}

MatchCondition Tags::match_option(SourceLocation place, const std::string& line, Family& family) {
  const bool is_feature = formats::dnsmasq::after_prefix(line, "encap:175,") ||
                          formats::dnsmasq::after_prefix(line, "175,");
  if (is_feature) {
    notes_.add(place, "a test for one of iPXE's features now holds for every iPXE",
               "see that your builds have it");
  }
  const formats::dnsmasq::OptionLine read =
      formats::dnsmasq::parse_option_line(is_feature ? "175" : line, place.line);
  family = read.family;
  if (family == Family::v4 && read.option.code == 175) return MatchCondition(ipxe());
  const Subject subject = Subject::of_option(family, read.option.code);
  if (read.option.withheld) return MatchCondition(make_fact(subject));
  const std::string bytes(text_of(read.option.value));
  if (subject.kind != architecture) return match_text(place, subject, bytes);
  return MatchCondition(make_fact(subject, Operand{subject}.equal_to(bytes).any_of));
}

// dnsmasq looks for the text anywhere. Firmware's is known to come first.
MatchCondition Tags::match_text(SourceLocation place, Subject subject, const std::string& text) {
  if (subject.kind == user_class && text == "iPXE") return MatchCondition(ipxe());
  if (subject.kind == vendor_class && text.starts_with("Arch:") && text.size() == 10) {
    const Test test = Operand{subject}.substring(10, 10).equal_to(text);
    return MatchCondition(make_fact(test.subject, test.any_of));
  }
  const Fact fact = make_fact(std::move(subject), {{text, true}});
  if (!is_about_firmware(*fact)) {
    notes_.add(place,
               "dnsmasq finds this text anywhere in the field, and a class only at its start",
               "see that your clients send it first");
  }
  return MatchCondition(fact);
}

void Tags::read_tag_if(const Directive& directive) {
  std::vector<std::string> set;
  std::vector<std::string> needed;
  for (const std::string& field : directive.texts()) {
    const auto tag = formats::dnsmasq::after_prefix(field, "tag:");
    (tag ? needed : set).push_back(tag ? std::string(*tag) : without_set(field));
  }
  for (const Family family : families) {
    const MatchCondition who = all_of(family, directive.place, needed);
    for (const std::string& name : set) add(family, name, who);
  }
  for (const std::string& name : set) matched_.emplace(name, directive.place);
}

MatchCondition Tags::all_of(Family family, SourceLocation place,
                            std::span<const std::string> names) const {
  MatchCondition all;
  for (const std::string& written : names) {
    const bool is_negated = written.starts_with('!') || written.starts_with('#');
    const std::string name = written.substr(is_negated ? 1 : 0);
    const auto found = holders_.find({name, family});
    if (!holders_.contains({name, Family::v4}) && !holders_.contains({name, Family::v6})) {
      notes_.add(place, "nothing here sets the tag " + in_quotes(name) + ", so no client has it",
                 has_host_files_ ? "if a hosts file sets it, move this line to an opts-file"
                                 : "if it is an interface's, set it in that one's dhcp-range");
    }
    const MatchCondition holders =
        found != holders_.end() ? found->second : MatchCondition::never();
    all = all && (is_negated ? !holders : holders);
  }
  return all;
}

// The options files have the tags of iPXE built in.
void Tags::name_classes(bool are_needed, SourceModel& site) const {
  for (const auto& [name, place] : matched_) {
    bool is_needed = are_needed && name != "ipxe" && name != "ipxe6";
    for (const Family family : families) {
      const auto found = holders_.find({name, family});
      if (found == holders_.end()) continue;
      site.class_names.push_back({place, family, name, found->second, is_needed});
      is_needed = false;
    }
  }
}

}  // namespace leasehold::importer::masq
