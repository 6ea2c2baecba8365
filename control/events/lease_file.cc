#include "control/events/lease_file.h"

#include <utility>

#include "control/events/predecessor.h"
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
    LeaseRecord record = LeaseRecord::from(row, skew_s);
    if (record.hostname.empty()) record.hostname = text_of(row.attribute(Attribute::host));
    text += dnsmasq_line(record);
    return true;
  });
  return text;
}

}  // namespace

LeaseFile::LeaseFile(const Core& core, Warnings& warnings, fs::path path)
    : core_(core), warnings_(warnings), path_(std::move(path)) {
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
  if (!written_) keep_leases_of_another(path_, core_.store, core_.clock);
  replace_public_file(path_, lease_lines(core_.store, core_.clock.skew(), server_duid));
}

}  // namespace leasehold::events
