#pragma once

#include "tools/leasectl/import/boot.h"

// From a SourceModel to a Draft. The peer's rules are evaluated for a client that passes no test,
// which gives each subnet its values, and then for each pool, host and kind of client, which get
// what differs.

namespace leasehold::importer {

struct PlannedSubnet {
  const SourceSubnet* source;
  Outcome outcome;
  BootTable boot;
};

struct PlannedClass {
  Family family = Family::v4;
  Facts match;
  SourceLocation place;
  std::string name;  // once something refers to it
  Outcome outcome;
  std::optional<BootChoice> boot;
  std::vector<BootTable> boot_tables;  // with `boot`: for each subnet that is not idle
};

struct Plan {
  explicit Plan(SourceModel& from) : site(from) {}

  SourceModel& site;
  Draft draft;
  Evaluator evaluator;
  BootTrials trials{site, evaluator};
  Profiles profiles{draft};
  std::vector<PlannedSubnet> subnets;
  std::deque<PlannedClass> classes;  // the strongest first
  Names class_names;
};

// In this order.
void plan_subnets(Plan& plan);
void plan_classes(Plan& plan);
void add_needed_classes(Plan& plan);
void write_subnets(Plan& plan);
void write_classes(Plan& plan);
void write_hosts(Plan& plan);

// The names of the classes whose members are the clients of `terms`. They are made if need be.
std::vector<std::string> classes_for(Plan& plan, Family family, std::vector<Facts> terms);

// Writes the values into a table that takes the settings `allowed`, and notes the others.
void write_outcome(Plan& plan, Family family, const Outcome& outcome, std::string_view allowed,
                   TomlTable& to);
// What `own` has from other rules than `around`. What it lacks is noted.
Outcome own_part(Plan& plan, const Outcome& own, const Outcome& around);
// Notes the rules of a pool or a host that look at the client too, which only a class can.
void note_client_tests(Plan& plan, const Rule& rule, bool has_profile);

Layers joined(Layers weaker, const Layers& stronger);
Facts joined(Facts some, const Facts& more);
// "option routers", "lease-time"
std::string describe(Family family, const Key& key);

}  // namespace leasehold::importer
