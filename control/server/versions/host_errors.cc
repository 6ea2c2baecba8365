#include "control/server/versions/host_errors.h"

#include <fmt/core.h>

#include "control/server/change_rejected.h"

namespace leasehold::server {

std::string quoted_name(std::string_view name) { return '"' + to_printable(bytes_of(name)) + '"'; }

std::string no_such_host(std::string_view name) {
  return fmt::format("there is no host {}; `leasectl hosts` lists them", quoted_name(name));
}

std::string no_host_with(const config::LabelSelector& labels) {
  return fmt::format("no host has the labels {}; `leasectl hosts` lists them",
                     quoted_name(labels.text()));
}

std::string no_such_profile(std::string_view name) {
  return fmt::format("there is no boot profile {}; name a [boot.NAME] of the file, or \"disk\"",
                     quoted_name(name));
}

std::string change_it_where_it_is(const Host& host, const Snapshot& snapshot) {
  const std::string place = host.listing
                                ? fmt::format("line {} of {}", host.listing->line,
                                              to_printable(bytes_of(host.listing->file)))
                                : snapshot.topology->origins.name(snapshot.hosts->line_of(host),
                                                                  "the configuration file");
  return fmt::format("host {} is at {}; change it there", quoted_name(host.name), place);
}

void throw_if_any(std::vector<std::string> reasons) {
  constexpr size_t max_reasons = 100;
  if (reasons.size() > max_reasons) {
    const size_t more = reasons.size() - max_reasons;
    reasons.resize(max_reasons);
    reasons.push_back(fmt::format("and {} more", more));
  }
  if (!reasons.empty()) throw ChangeRejected(std::move(reasons));
}

}  // namespace leasehold::server
