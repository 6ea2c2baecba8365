#include "control/services/lease_file/lease_file_service.h"

#include <utility>

#include "base/text_file.h"
#include "control/formats/registry.h"
#include "control/services/lease_file/foreign_leases.h"
#include "control/sys/atomic_write.h"
#include "control/sys/log.h"

namespace leasehold::services {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::microseconds shortest_rest = 100ms;
constexpr int rest_per_work = 19;  // so it takes a twentieth of a core

std::chrono::microseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_nsec / 1000);
}

// Rows come in address order, which has IPv4 first, as dnsmasq does.
std::string lease_lines(const Store& store, int64_t skew_s, Bytes server_duid) {
  std::string text;
  formats::LeaseFileWriter writer({.format = formats::FileFormat::dnsmasq,
                                   .server_duid = {server_duid.begin(), server_duid.end()}});
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    if (!row.head().is_lease()) return true;
    formats::LeaseRecord record = formats::LeaseRecord::from(row, skew_s);
    if (record.hostname.empty()) record.hostname = text_of(row.attribute(Attribute::host));
    text += writer.text_of(record);
    return true;
  });
  return text;
}

}  // namespace

LeaseFileService::LeaseFileService(const server::ServerView& server, sys::Warnings& warnings,
                                   fs::path path, bool is_alone)
    : server_(server),
      warning_(warnings, "lease-file"),
      path_(std::move(path)),
      is_alone_(is_alone) {}

LeaseFileService::~LeaseFileService() {
  stop();
  if (is_alone_ && has_started_) step();
}

void LeaseFileService::start() {
  has_started_ = true;
  write_if_missing();
  thread_.emplace("lease-file", [this] { return step(); });
}

void LeaseFileService::write_if_missing() {
  if (!file_exists(path_)) step();
}

std::chrono::microseconds LeaseFileService::step() {
  const std::chrono::microseconds start = thread_cpu_time();
  std::pair state(server_.store().head(), server_.published()->snapshot.server_duid);
  if (state == written_ && file_exists(path_)) return shortest_rest;
  try {
    write(state.second);
    written_ = std::move(state);
    if (warning_.clear()) log::info("the lease file {} is current again", path_.string());
  } catch (const Error& failure) {
    warning_.raise(
        fmt::format("the lease file {} is out of date: {}; fix that, or change "
                    "[dnsmasq] lease-file",
                    path_.string(), failure.what()));
  }
  return std::max(shortest_rest, (thread_cpu_time() - start) * rest_per_work);
}

void LeaseFileService::write(Bytes server_duid) {
  if (!written_) keep_leases_of_another(path_, server_.store(), server_.clock());
  sys::write_atomically(path_, lease_lines(server_.store(), server_.clock().skew(), server_duid));
}

}  // namespace leasehold::services
