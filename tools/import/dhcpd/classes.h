#pragma once

#include "tools/import/dhcpd/parameters.h"
#include "tools/import/site.h"

namespace leasehold::importer::dhcpd {

// Classes are global wherever they are declared, and gain subclasses anywhere after that.
class Classes {
 public:
  // Takes note of a `class` or a `subclass`, which must outlive this object.
  void declare(const Statement& statement);
  // Gives the site their names, and returns their rules.
  Rules read(Family family, const Options& options, Site& site);
  // After read(). Throws Error if there is no such class.
  Condition members_of(Place place, const std::string& name) const;

 private:
  struct Class {
    std::vector<const Statement*> declarations;
    std::vector<const Statement*> subclasses;
    Condition members;
  };

  std::map<std::string, Class> classes_;
  std::vector<std::string> order_;
};

}  // namespace leasehold::importer::dhcpd
