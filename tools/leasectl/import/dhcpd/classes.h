#pragma once

#include "tools/leasectl/import/dhcpd/parameters.h"
#include "tools/leasectl/import/source_model.h"

namespace leasehold::importer::dhcpd {

// Classes are global wherever they are declared, and gain subclasses anywhere after that.
class DhcpdClasses {
 public:
  // Takes note of a `class` or a `subclass`, which must outlive this object.
  void declare(const Statement& statement);
  // Gives the site their names, and returns their rules.
  Rules read(Family family, const DhcpdOptions& options, SourceModel& site);
  // After read(). Throws Error if there is no such class.
  MatchCondition members_of(SourceLocation place, const std::string& name) const;

 private:
  struct Class {
    std::vector<const Statement*> declarations;
    std::vector<const Statement*> subclasses;
    MatchCondition members;
  };

  std::map<std::string, Class> classes_;
  std::vector<std::string> order_;
};

}  // namespace leasehold::importer::dhcpd
