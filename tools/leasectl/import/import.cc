#include "tools/leasectl/import/import.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/config/parse.h"
#include "tools/leasectl/import/plan.h"

namespace leasehold::importer {
namespace {

Draft draft_of(SourceModel& site) {
  Plan plan(site);
  plan_subnets(plan);
  plan_classes(plan);
  add_needed_classes(plan);
  write_subnets(plan);
  write_classes(plan);
  write_hosts(plan);
  plan.draft.server = site.server;
  plan.draft.dnsmasq = site.dnsmasq;
  plan.draft.consumers = site.consumers;
  return std::move(plan.draft);
}

std::vector<std::string> interfaces_of(const Job& job, SourceModel& site) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& name : job.interfaces.empty() ? site.interfaces : job.interfaces) {
    if (seen.insert(name).second) names.push_back(name);
  }
  if (names.empty()) {
    site.notes.add({job.paths.front()},
                   fmt::format("no interface is named, so the port is the placeholder {}",
                               placeholder_interface),
                   "edit it, or give --interface NAME");
  }
  return names;
}

std::string as_comments(std::string_view title, std::span<const std::string> notes) {
  std::string text = notes.empty() ? "" : fmt::format("\n# {}\n", title);
  for (const std::string& note : notes) {
    text += "# - " + (is_plain_text(note) ? note : to_printable(bytes_of(note))) + "\n";
  }
  return text;
}

// They go at the end, where they move none of the lines that they name.
void add_findings(ImportedConfig& imported) {
  const config::ParsedConfig parsed = config::parse_config(imported.config, "output");
  std::vector<std::string> findings;
  for (const std::string& error : parsed.errors) findings.push_back("check refuses " + error);
  for (const std::string& warning : parsed.warnings)
    findings.push_back("check warns of " + warning);
  imported.config += as_comments("What leasectl check finds in this file:", findings);
  imported.notes.insert(imported.notes.end(), findings.begin(), findings.end());
}

}  // namespace

ImportedConfig import_config(const Job& job) {
  SourceFiles files(job.files);
  SourceModel site;
  switch (job.format) {
    case formats::FileFormat::dhcpd: read_dhcpd_config(job, files, site); break;
    case formats::FileFormat::dnsmasq: read_dnsmasq_config(job, files, site); break;
    case formats::FileFormat::kea: read_kea_config(job, files, site); break;
    case formats::FileFormat::csv: throw Error("CSV holds leases, and no configuration");
  }
  Draft draft = draft_of(site);
  draft.interfaces = interfaces_of(job, site);
  ImportedConfig imported{"# Written by leasectl import-config.\n", site.notes.listed()};
  imported.config += as_comments("Not carried over, or not exactly:", imported.notes);
  imported.config += to_toml(draft);
  add_findings(imported);
  return imported;
}

}  // namespace leasehold::importer
