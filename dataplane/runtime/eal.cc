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

#include "lease-db/error.h"

namespace leasehold {
namespace {

struct Messages {
  std::mutex mutex;
  Eal::Log log;
  std::string first;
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

// The heap holds only rings and drivers' state: frame buffers are mapped by their pools.
std::vector<std::string> eal_arguments() {
  return {"leasehold",
          "--no-huge",
          "-m64",
          "--no-pci",
          "--no-shconf",
          "--no-telemetry",
          "--log-level=*:error",
          fmt::format("--lcores=0@{}", sched_getcpu()),
          fmt::format("--file-prefix=leasehold-{}", getpid())};
}

// DPDK makes this directory even when told to put nothing in it.
void remove_runtime_directory() {
  const std::string directory = rte_eal_get_runtime_dir();
  if (rmdir(directory.c_str()) == 0) rmdir(directory.substr(0, directory.rfind('/')).c_str());
}

void start_eal() {
  rte_openlog_stream(fopencookie(nullptr, "w", {.write = on_message}));
  libbpf_set_print(on_libbpf_message);

  static std::vector<std::string> arguments = eal_arguments();
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());

  // DPDK pins its caller to one core, and every later thread would inherit that.
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const int outcome = rte_eal_init(static_cast<int>(pointers.size()), pointers.data());
  sched_setaffinity(0, sizeof cores, &cores);

  remove_runtime_directory();
  const std::string complaint = take_dpdk_complaint();
  if (outcome >= 0) return;
  throw Error(fmt::format("cannot start DPDK: {} ({})", rte_strerror(rte_errno), complaint));
}

}  // namespace

Eal::Eal(Log log) {
  static std::once_flag started;
  std::call_once(started, start_eal);
  send_messages_to(std::move(log));
}

Eal::~Eal() { send_messages_to({}); }

std::string take_dpdk_complaint() {
  const std::lock_guard lock(messages().mutex);
  return std::exchange(messages().first, {});
}

std::string unique_dpdk_name(std::string_view prefix) {
  static std::atomic<unsigned> made{0};
  return fmt::format("{}{}", prefix, made++);
}

}  // namespace leasehold
