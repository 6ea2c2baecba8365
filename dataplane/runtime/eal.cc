#include "dataplane/runtime/eal.h"

#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "dataplane/kernel/pci.h"

namespace leasehold {
namespace {

struct Messages {
  std::mutex mutex;
  Eal::Log log;
  std::string first;
  std::string first_at_start;
};

// Never destroyed: DPDK's own thread may log while the process exits.
Messages& messages() {
  static auto* const instance = new Messages;
  return *instance;
}

ssize_t on_message(void* /*cookie*/, const char* text, size_t size) {
  std::string_view line(text, size);
  while (line.ends_with('\n')) line.remove_suffix(1);
  const std::lock_guard lock(messages().mutex);
  if (messages().first.empty()) messages().first = line;
  if (messages().log && !line.empty()) messages().log(line);
  return static_cast<ssize_t>(size);
}

int on_libbpf_message(libbpf_print_level level, const char* format, va_list arguments) {
  return level == LIBBPF_WARN ? rte_vlog(RTE_LOG_ERR, RTE_LOGTYPE_EAL, format, arguments) : 0;
}

void send_messages_to(Eal::Log log) {
  const std::lock_guard lock(messages().mutex);
  messages().log = std::move(log);
}

std::vector<std::string> eal_arguments(const Eal::Options& options) {
  std::vector<std::string> arguments = {"leasehold", "--no-telemetry", "--log-level=*:error",
                                        fmt::format("--lcores=0@{}", sched_getcpu()),
                                        fmt::format("--file-prefix=leasehold-{}", getpid())};
  if (options.pci_devices.empty()) {
    // This heap cannot grow, and costs only what is touched. Its spare part is for DPDK itself, and
    // for an af-xdp device that gains queues. Frame buffers are mapped by their pools.
    constexpr uint64_t spare_mib = 64;
    arguments.insert(arguments.end(),
                     {"--no-pci", "--no-huge", "--no-shconf",
                      fmt::format("-m{}", spare_mib + (options.heap_bytes >> 20))});
    return arguments;
  }
  // Hugepages are then taken as needed, with no mount, and go back however the process ends.
  arguments.emplace_back("--in-memory");
  for (const std::string& device : options.pci_devices) arguments.push_back("--allow=" + device);
  return arguments;
}

// DPDK makes this directory even when told to put nothing in it.
void remove_runtime_directory() {
  const std::string directory = rte_eal_get_runtime_dir();
  if (rmdir(directory.c_str()) == 0) rmdir(directory.substr(0, directory.rfind('/')).c_str());
}

void start_eal(const Eal::Options& options) {
  rte_openlog_stream(fopencookie(nullptr, "w", {.write = on_message}));
  libbpf_set_print(on_libbpf_message);

  static std::vector<std::string> arguments = eal_arguments(options);
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());

  // DPDK pins its caller to one core, and every later thread would inherit that.
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const int outcome = rte_eal_init(static_cast<int>(pointers.size()), pointers.data());
  sched_setaffinity(0, sizeof cores, &cores);

  remove_runtime_directory();
  messages().first_at_start = take_dpdk_complaint();
  if (outcome >= 0) return;
  std::string text =
      fmt::format("cannot start DPDK: {} ({})", rte_strerror(rte_errno), dpdk_start_complaint());
  if (!options.pci_devices.empty()) text += fmt::format("; {}", see_preflight);
  throw Error(text);
}

}  // namespace

Eal::Eal(Log log, const Options& options) {
  static std::once_flag started;
  std::call_once(started, start_eal, options);
  send_messages_to(std::move(log));
}

Eal::~Eal() { send_messages_to({}); }

std::string take_dpdk_complaint() {
  const std::lock_guard lock(messages().mutex);
  return std::exchange(messages().first, {});
}

std::string dpdk_start_complaint() { return messages().first_at_start; }

void check_dpdk(int outcome, std::string_view step) {
  const std::string complaint = take_dpdk_complaint();
  if (outcome >= 0) return;
  throw Error(fmt::format("DPDK cannot {}: {}", step,
                          complaint.empty() ? rte_strerror(-outcome) : complaint));
}

std::string unique_dpdk_name(std::string_view prefix) {
  static std::atomic<unsigned> made{0};
  return fmt::format("{}{}", prefix, made++);
}

}  // namespace leasehold
