#pragma once

#include "tools/leasectl/import/dnsmasq/directives.h"
#include "tools/leasectl/import/source_model.h"

namespace leasehold::importer::masq {

// Who has each tag.
class Tags {
 public:
  // `has_host_files`: hosts that the import does not see may set tags too.
  Tags(Notes& notes, bool has_host_files);

  // For a host or a range that sets the tag.
  Fact give(Subject::Kind kind, const std::string& name);
  void add(Family family, const std::string& name, const MatchCondition& who);
  // dhcp-match, dhcp-vendorclass and their like; then tag-if, which builds on all others.
  void read(Directives& directives);

  // Each of `names` may be negated with a "!". Throws Unsupported.
  MatchCondition all_of(Family family, SourceLocation place,
                        std::span<const std::string> names) const;
  bool is_of_range(const std::string& name) const { return of_ranges_.contains(name); }

  // `are_needed`: options files may name them.
  void name_classes(bool are_needed, SourceModel& site) const;

 private:
  void read_matcher(const Directive& directive);
  void read_tag_if(const Directive& directive);
  MatchCondition match_option(SourceLocation place, const std::string& line, Family& family);
  MatchCondition match_text(SourceLocation place, Subject subject, const std::string& text);

  Notes& notes_;
  bool has_host_files_;
  std::map<std::pair<std::string, Family>, MatchCondition> holders_;
  std::map<std::pair<Subject::Kind, std::string>, Fact> given_;
  std::set<std::string> of_ranges_;
  std::map<std::string, SourceLocation> matched_;
};

// Takes the leading tag: fields off `fields`, and returns their names.
std::vector<std::string> take_tags(std::vector<std::string>& fields);
// "52:54:00:*:*:*". Throws Unsupported unless the stars come last.
MatchCondition mac_condition(std::string_view pattern);
// As fields_of() would read them back.
std::string line_of(std::span<const formats::dnsmasq::LineField> fields);

}  // namespace leasehold::importer::masq
