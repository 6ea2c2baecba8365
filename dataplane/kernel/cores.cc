#include "dataplane/kernel/cores.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/error.h"

namespace leasehold {

std::vector<unsigned> parse_core_list(const std::string& text) {
  std::vector<unsigned> cores;
  std::istringstream list(text);
  for (unsigned first = 0; list >> first; list.ignore()) {
    unsigned last = first;
    if (list.peek() == '-') list.ignore() >> last;
    for (unsigned core = first; core <= last; ++core) cores.push_back(core);
  }
  return cores;
}

std::vector<unsigned> usable_cores() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  std::vector<unsigned> cores;
  for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

std::vector<unsigned> choose_cores(std::vector<unsigned> usable,
                                   std::span<const std::vector<unsigned>> near) {
  if (usable.size() <= near.size()) return {};
  usable.erase(usable.begin());
  std::ranges::reverse(usable);
  std::vector<unsigned> chosen;
  for (const std::vector<unsigned>& wanted : near) {
    auto core = std::ranges::find_first_of(usable, wanted);
    if (core == usable.end()) core = usable.begin();
    chosen.push_back(*core);
    usable.erase(core);
  }
  return chosen;
}

void keep_threads_off(std::span<const unsigned> workers_cores) {
  if (workers_cores.empty()) return;
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  for (const unsigned core : workers_cores) CPU_CLR(core, &mask);
  if (CPU_COUNT(&mask) == 0) return;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
    sched_setaffinity(std::stoi(thread.path().filename()), sizeof mask, &mask);
}

void pin(std::jthread& thread, unsigned core) {
  cpu_set_t mask{};
  CPU_SET(core, &mask);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof mask, &mask) == 0) return;
  throw Error(fmt::format(
      "cannot run a worker on core {}; give `cores` only ones that are online and in the cpuset",
      core));
}

}  // namespace leasehold
