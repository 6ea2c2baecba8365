#include "control/events/lease_file.h"

#include <utility>

#include "control/events/public_file.h"
#include "control/lease_files/dnsmasq.h"
#include "control/log/log.h"

namespace leasehold::events {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::microseconds shortest_rest = 100ms;
constexpr int rest_per_work = 19;  // so it takes a twentieth of a core
constexpr const char* topic = "lease-file";

std::chrono::microseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_nsec / 1000);
}

// Rows come in address order, which has IPv4 first, as dnsmasq does.
std::string lease_lines(const Store& store, int64_t skew_s, Bytes server_duid) {
  std::string text;
  bool has_duid = false;
  store.scan_rows(Range::everything(), [&](Seq, Change row) {
    if (!row.head().is_lease()) return true;
    if (!row.head().address.is_v4() && !std::exchange(has_duid, true))
      text += dnsmasq_duid_line(server_duid);
    text += dnsmasq_line(LeaseRecord::from(row, skew_s));
    return true;
  });
  return text;
}

// A store that never had a lease did not write these, and they may be yet to be imported.
bool has_leases_of_another(const fs::path& path, const Store& store) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error)) || fs::is_empty(path, error))
    return false;
  bool is_new = true;
  store.scan_rows(Range::everything(), [&](Seq, Change) { return is_new = false; });
  return is_new;
}

}  // namespace

LeaseFile::LeaseFile(const Core& core, Warnings& warnings, fs::path path)
    : core_(core),
      warnings_(warnings),
      path_(std::move(path)),
      has_predecessor_(has_leases_of_another(path_, core.store)) {
  if (is_missing()) step();
}

LeaseFile::~LeaseFile() { warnings_.clear(topic); }

std::chrono::microseconds LeaseFile::step() {
  const std::chrono::microseconds start = thread_cpu_time();
  std::pair state(core_.store.head(), core_.publisher.current()->snapshot.server_duid);
  if (state == written_ && !is_missing()) return shortest_rest;
  try {
    write(state.second);
    written_ = std::move(state);
    if (warnings_.clear(topic)) log::info("the lease file {} is current again", path_.string());
  } catch (const Error& failure) {
    warnings_.raise(topic, fmt::format("the lease file {} is out of date: {}; mend that, or change "
                                       "[dnsmasq] lease-file",
                                       path_.string(), failure.what()));
  }
  return std::max(shortest_rest, (thread_cpu_time() - start) * rest_per_work);
}

bool LeaseFile::is_missing() const { return access(path_.c_str(), F_OK) != 0; }

void LeaseFile::write(Bytes server_duid) {
  if (has_predecessor_) keep_predecessor();
  has_predecessor_ = false;
  replace_public_file(path_, lease_lines(core_.store, core_.clock.skew(), server_duid));
}

void LeaseFile::keep_predecessor() {
  std::error_code error;
  if (is_missing() || fs::is_empty(path_, error)) return;
  std::string copy = path_.string() + ".before-leasehold";
  for (int number = 2; fs::exists(fs::symlink_status(copy, error)); ++number)
    copy = fmt::format("{}.before-leasehold-{}", path_.string(), number);
  if (!fs::copy_file(path_, copy, error)) {
    throw Error(
        fmt::format("it has another server's leases, which cannot be copied to {} ({}), so "
                    "it is left alone until you have imported them and emptied it",
                    copy, error.message()));
  }
  log::warning(
      "{} had another server's leases; to keep them, run: leasectl import-leases --from "
      "dnsmasq {}",
      path_.string(), copy);
}

}  // namespace leasehold::events
