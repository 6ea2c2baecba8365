#pragma once

#include "tools/leasectl/import/kea/options.h"
#include "tools/leasectl/import/source_model.h"

namespace leasehold::importer::kea {

// The client-classes of one server.
class KeaClasses {
 public:
  KeaClasses(Family family, const KeaJson& server, const KeaOptions& options, SourceModel& site);

  MatchCondition members_of(const std::string& name) const;
  // From the client-class or client-classes of a network, a subnet or a pool.
  MatchCondition admitted_by(const KeaJson& scope) const;
  // The rules of the classes that count only where they are required.
  Layers required_by(const KeaJson& scope) const;

  // A subnet's options beat a class's, but a class's boot file and lease time beat the subnet's.
  const Rules& option_rules() const { return option_rules_; }
  const Rules& field_rules() const { return field_rules_; }

 private:
  MatchCondition read_members(const KeaJson& entry, const KeaOptions& options) const;

  Family family_;
  SourceModel& site_;
  Rules& option_rules_;
  Rules& field_rules_;
  std::set<std::string> given_by_hosts_;
  std::map<std::string, MatchCondition> members_;
  std::map<std::string, const Rules*> when_required_;
};

Fact tag_of_class(const std::string& name);

// The lease time, boot file and next server of any scope.
void read_fields(const KeaJson& scope, Notes& notes, Rules& into);

// A class's test. Throws Unsupported.
MatchCondition parse_test(Family family, const KeaJson& test, const KeaOptions& options,
                          const KeaClasses& classes, Notes& notes);

}  // namespace leasehold::importer::kea
