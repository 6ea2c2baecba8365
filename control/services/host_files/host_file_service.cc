#include "control/services/host_files/host_file_service.h"

#include <utility>

namespace leasehold::services {

using namespace std::chrono_literals;

bool has_host_files(const config::DnsmasqConfig& config) {
  return config != config::DnsmasqConfig{.lease_file = config.lease_file};
}

HostFileService::HostFileService(server::ServerControl& server, sys::Warnings* warnings,
                                 const config::DnsmasqConfig& config)
    : server_(server), files_(config) {
  if (warnings != nullptr) warning_.emplace(*warnings, "dnsmasq");
  server_.add_observer(*this);
}

HostFileService::~HostFileService() { server_.remove_observer(*this); }

void HostFileService::complete(Snapshot& first) {
  files_.refresh({});
  files_.parsed().apply_to(first);
  report_problems();
}

void HostFileService::start() {
  thread_.emplace("dnsmasq", [this] {
    step(50ms);
    return 0ms;
  });
}

void HostFileService::step(std::chrono::milliseconds at_most) {
  files_.refresh(at_most);
  HostFileContents& contents = files_.parsed();
  const auto published = server_.in_force();
  if (std::exchange(version_, published->snapshot.version) != published->snapshot.version)
    contents.recheck(published->snapshot);
  if (contents.has_changes())
    server_.amend([&](Snapshot& next) { return contents.apply_to(next); });
  report_problems();
}

void HostFileService::report_problems() {
  if (!warning_) return;
  std::string lines;
  for (const std::string& problem : files_.problems()) lines += "\n" + problem;
  warning_->set(lines.empty() ? "" : "[dnsmasq] leaves this out:" + lines);
}

}  // namespace leasehold::services
