// The store on one thread, with full syncs, in $TMPDIR.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>

#include "lease-db/error.h"
#include "lease-db/store.h"

namespace leasehold {
namespace {

constexpr uint32_t addresses = 1'000'000;
constexpr Stamp now{.wall_ms = 1000, .lease_time = 1};

// A store with a row for each address, and the backlog of a busy server.
class LoadedStore {
 public:
  LoadedStore() : path_(std::filesystem::temp_directory_path() / "leasehold-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot create " + path_);
    reopen();
    for (uint32_t number = 0; number < addresses; ++number) stage(number);
    commit();
    for (int batch = 0; batch < 50; ++batch) commit_random(16'384);
  }
  ~LoadedStore() { std::filesystem::remove_all(path_); }

  const Store& reopen() {
    store_.reset();
    return store_.emplace(path_);
  }

  void commit_random(int64_t count, bool partial = false) {
    for (; count > 0; --count) stage(random_() % addresses, partial);
    commit();
  }

 private:
  // A renewal that comes past no relay is partial: the store adds what the relay once said.
  void stage(uint32_t number, bool partial = false) {
    std::array<uint8_t, max_change_size> out;
    ChangeWriter writer(out.data(), {.address = Address::v4(10 << 24 | number),
                                     .ends = 600,
                                     .flags = partial ? change_flag::partial : uint16_t{0},
                                     .event = Event::renewed,
                                     .state = State::active});
    writer.add(Attribute::client_id, bytes_of("1234567"));
    writer.add(Attribute::hostname, bytes_of("node-123456"));
    if (!partial) {
      writer.add(Attribute::relay, bytes_of("1234"));
      writer.add(Attribute::circuit_id, bytes_of("Ethernet1/7"));
    }
    store_->stage(writer.finish());
  }

  void commit() {
    if (!store_->commit(now)) throw Error(path_ + ": the disk is full");
  }

  std::string path_;
  std::optional<Store> store_;
  std::minstd_rand random_;
};

LoadedStore& loaded_store() {
  static LoadedStore loaded;
  return loaded;
}

double thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

// Renewals of random addresses, over several whole sweeps.
void commit(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  LoadedStore& loaded = loaded_store();
  std::vector<double> times_ms;
  const double cpu_before_ns = thread_cpu_ns();
  while (state.KeepRunningBatch(state.range(0))) {
    const auto began = Clock::now();
    loaded.commit_random(state.range(0), state.range(1) != 0);
    times_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - began).count());
  }
  state.SetItemsProcessed(state.iterations());
  state.counters["cpu_ns"] = {thread_cpu_ns() - cpu_before_ns, benchmark::Counter::kAvgIterations};
  std::ranges::sort(times_ms);
  state.counters["median_ms"] = times_ms[times_ms.size() / 2];
  state.counters["p99_ms"] = times_ms[times_ms.size() * 99 / 100];
  state.counters["longest_ms"] = times_ms.back();
}
BENCHMARK(commit)
    ->ArgNames({"batch", "partial"})
    ->ArgsProduct({{64, 1024, 16'384}, {0, 1}})
    ->Iterations(int64_t{2} * addresses)
    ->UseRealTime();

void open_and_scan(benchmark::State& state) {
  LoadedStore& loaded = loaded_store();
  int64_t rows = 0;
  size_t backlog = 0;
  for (auto _ : state) {
    const Store& opened = loaded.reopen();
    opened.scan_rows(Range::everything(), [&](Seq, Change) { return ++rows > 0; });
    backlog = opened.backlog();
  }
  state.SetItemsProcessed(rows);
  state.counters["backlog"] = static_cast<double>(backlog);
}
BENCHMARK(open_and_scan)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace leasehold
