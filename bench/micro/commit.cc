// The store on one thread, with full syncs, in $TMPDIR.

#include <benchmark/benchmark.h>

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

  void commit_random(int64_t count) {
    for (; count > 0; --count) stage(random_() % addresses);
    commit();
  }

 private:
  void stage(uint32_t number) {
    std::array<uint8_t, max_change_size> out;
    ChangeWriter writer(out.data(), {.address = Address::v4(10 << 24 | number),
                                     .ends = 600,
                                     .event = Event::renewed,
                                     .state = State::active});
    writer.add(Attribute::client_id, bytes_of("1234567"));
    writer.add(Attribute::hostname, bytes_of("node-123456"));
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

// Renewals of random addresses, folding included.
void commit(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  LoadedStore& loaded = loaded_store();
  std::chrono::duration<double, std::milli> longest{};
  for (auto _ : state) {
    const auto began = Clock::now();
    loaded.commit_random(state.range(0));
    longest = std::max<decltype(longest)>(longest, Clock::now() - began);
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
  state.counters["longest_ms"] = longest.count();
}
BENCHMARK(commit)->Arg(64)->Arg(1024)->Arg(16'384)->UseRealTime()->Unit(benchmark::kMillisecond);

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
