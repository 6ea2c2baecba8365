#pragma once

#include "tools/import/kea/options.h"
#include "tools/import/site.h"

namespace leasehold::importer::kea {

// The client-classes of one server.
class Classes {
 public:
  Classes(Family family, const Json& server, const Options& options, Site& site);

  Condition members_of(const std::string& name) const;
  // From the client-class or client-classes of a network, a subnet or a pool.
  Condition admitted_by(const Json& scope) const;
  // The rules of the classes that count only where they are required.
  Layers required_by(const Json& scope) const;

  // A subnet's options beat a class's, but a class's boot file and lease time beat the subnet's.
  const Rules& option_rules() const { return option_rules_; }
  const Rules& field_rules() const { return field_rules_; }

 private:
  Condition read_members(const Json& entry, const Options& options) const;

  Family family_;
  Site& site_;
  Rules& option_rules_;
  Rules& field_rules_;
  std::set<std::string> given_by_hosts_;
  std::map<std::string, Condition> members_;
  std::map<std::string, const Rules*> when_required_;
};

Fact host_tag(const std::string& name);

// The lease time, boot file and next server of any scope.
void read_fields(const Json& scope, Notes& notes, Rules& into);

// A class's test. Throws Unsupported.
Condition parse_test(Family family, const Json& test, const Options& options,
                     const Classes& classes, Notes& notes);

}  // namespace leasehold::importer::kea
