#include "control/dnsmasq/follower.h"

#include <utility>

#include "control/core/configurator.h"
#include "control/dnsmasq/files.h"
#include "control/log/warnings.h"

namespace leasehold::dnsmasq {

Follower::Follower(const DnsmasqConfig& config, Configurator& configurator, Warnings* warnings)
    : configurator_(configurator), warnings_(warnings) {
  if (config == DnsmasqConfig{.lease_file = config.lease_file}) return;
  files_ = std::make_unique<Files>(config);
  configurator.complete = [this](Snapshot& first) {
    files_->refresh({});
    files_->mirror().carry_into(first);
    report();
  };
}

Follower::~Follower() { configurator_.complete = nullptr; }

void Follower::step(std::chrono::milliseconds at_most) {
  files_->refresh(at_most);
  Mirror& mirror = files_->mirror();
  const auto edition = configurator_.edition();
  if (std::exchange(version_, edition->snapshot.version) != edition->snapshot.version)
    mirror.recheck(edition->snapshot);
  if (mirror.has_news())
    configurator_.amend([&](Snapshot& next) { return mirror.carry_into(next); });
  report();
}

void Follower::reread() {
  if (files_) files_->reread();
}

void Follower::report() const {
  if (warnings_ == nullptr) return;
  std::string lines;
  for (const std::string& problem : files_->problems()) lines += "\n" + problem;
  if (lines.empty()) {
    warnings_->clear("dnsmasq");
  } else {
    warnings_->raise("dnsmasq", "[dnsmasq] leaves this out:" + lines);
  }
}

}  // namespace leasehold::dnsmasq
