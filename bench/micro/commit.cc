// The store with full syncs, in $TMPDIR: one thread commits as fast as it can, and another
// compacts. Under `taskset -c 0` they share a core, as they do beside a worker on a machine with
// two.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>
#include <semaphore>
#include <thread>

#include "base/error.h"
#include "dataplane/leases/counter.h"
#include "lease-db/store.h"

namespace leasehold {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t addresses = 1'000'000;
// Time stands still, so only the changes drive the compaction.
constexpr Stamp now{.wall_ms = 1000, .lease_time = 1};

// A renewal that comes past no relay is partial: the store adds what the relay once said.
Buffer renewals(size_t count, bool partial) {
  std::array<uint8_t, max_change_size> out;
  ChangeWriter writer(out.data(), {.ends = 600,
                                   .flags = partial ? change_flag::partial : uint16_t{0},
                                   .event = Event::renewed,
                                   .state = State::active});
  writer.add(Attribute::client_id, bytes_of("1234567"));
  writer.add(Attribute::hostname, bytes_of("node-123456"));
  if (!partial) {
    writer.add(Attribute::relay, bytes_of("1234"));
    writer.add(Attribute::circuit_id, bytes_of("Ethernet1/7"));
    writer.add(Attribute::remote_id, bytes_of("leaf-1234.example"));
  }
  const Bytes one = writer.finish().bytes();
  Buffer all;
  for (; count > 0; --count) all.insert(all.end(), one.begin(), one.end());
  return all;
}

// A store with a row for each address, and the backlog and full journal of a busy server.
class LoadedStore {
 public:
  LoadedStore() : path_(std::filesystem::temp_directory_path() / "leasehold-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot create " + path_);
    reopen();
    Buffer batch = renewals(10'000, false);
    uint32_t next = 0;
    while (next < addresses) commit(batch, [&] { return next++; });
    if (!store_->close()) refuse();
    reopen();
    while (store_->oldest() == 1) commit_random(batch);
  }
  ~LoadedStore() {
    stop_compaction();
    std::filesystem::remove_all(path_);
  }

  Store& store() { return *store_; }

  // As after a crash, unless the store was closed.
  void reopen() {
    stop_compaction();
    store_.reset();
    store_.emplace(path_);
    folder_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!store_->needs_upkeep(now) || !store_->upkeep(now)) wakeup_.acquire();
      }
    });
  }

  void commit_random(Buffer& batch) {
    commit(batch, [&] { return random_() % addresses; });
  }

 private:
  template <class Numbers>
  void commit(Buffer& batch, Numbers next_number) {
    for (size_t at = 0; at < batch.size(); at += Change(&batch[at]).bytes().size())
      leasehold::store(&batch[at], Address::v4(10 << 24 | next_number()));
    store_->stage_all(batch);
    if (!store_->commit(now)) refuse();
    if (store_->is_log_filling()) wakeup_.release();
  }

  void stop_compaction() {
    folder_.request_stop();
    wakeup_.release();
    folder_ = {};
  }

  [[noreturn]] void refuse() const { throw Error(path_ + ": the disk is full"); }

  std::string path_;
  std::optional<Store> store_;
  std::minstd_rand random_;
  std::counting_semaphore<> wakeup_{0};
  std::jthread folder_;
};

LoadedStore& loaded_store() {
  static LoadedStore loaded;
  return loaded;
}

double cpu_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

// Renewals of random addresses, over several whole passes. The backlog is bounded, so a commit
// waits whenever compaction does not keep up.
void commit(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  using benchmark::Counter;
  LoadedStore& loaded = loaded_store();
  Buffer batch = renewals(state.range(0), state.range(1) != 0);
  std::vector<double> times_ms;
  size_t most_backlog = 0;
  const double own_before_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
  const double all_before_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
  while (state.KeepRunningBatch(state.range(0))) {
    const auto began = Clock::now();
    loaded.commit_random(batch);
    times_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - began).count());
    most_backlog = std::max(most_backlog, loaded.store().backlog());
  }
  state.SetItemsProcessed(state.iterations());
  const double own_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID) - own_before_ns;
  const double all_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - all_before_ns;
  state.counters["commit_cpu_ns"] = {own_ns, Counter::kAvgIterations};
  state.counters["compact_cpu_ns"] = {all_ns - own_ns, Counter::kAvgIterations};
  std::ranges::sort(times_ms);
  state.counters["median_ms"] = times_ms[times_ms.size() / 2];
  state.counters["p99_ms"] = times_ms[times_ms.size() * 99 / 100];
  state.counters["longest_ms"] = times_ms.back();
  state.counters["most_backlog"] = static_cast<double>(most_backlog);
}
BENCHMARK(commit)
    ->ArgNames({"batch", "partial"})
    ->ArgsProduct({{64, 1024, 16'384}, {0, 1}})
    ->Iterations(int64_t{12} * addresses)
    ->UseRealTime();

// With the backlog of a busy server, and with none.
void scan(benchmark::State& state, bool opens) {
  LoadedStore& loaded = loaded_store();
  if (state.range(0) != 0 && !loaded.store().close()) state.SkipWithError("the disk is full");
  int64_t rows = 0;
  for (auto _ : state) {
    if (opens) loaded.reopen();
    loaded.store().scan_rows(Range::everything(), [&](Seq, Change) { return ++rows > 0; });
  }
  state.SetItemsProcessed(rows);
  state.counters["backlog"] = static_cast<double>(loaded.store().backlog());
}

void in_milliseconds(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("compacted")->UseRealTime()->Unit(benchmark::kMillisecond);
}
BENCHMARK_CAPTURE(scan, alone, false)->Apply(in_milliseconds)->Arg(0);
BENCHMARK_CAPTURE(scan, after_opening, true)->Apply(in_milliseconds)->Arg(0)->Arg(1);
BENCHMARK_CAPTURE(scan, alone, false)->Apply(in_milliseconds)->Arg(1);

}  // namespace
}  // namespace leasehold
