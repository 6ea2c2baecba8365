#pragma once

#include <fmt/core.h>

#include "base/error.h"
#include "bench/fleet/peer.h"
#include "bench/fleet/workload.h"
#include "control/server/commit/commit_threads.h"
#include "control/server/server.h"
#include "dataplane/engine/channel.h"
#include "dataplane/runtime/runtime.h"

// What the programs share that run a whole server on a ring port.

namespace leasehold::bench {

class SteppedClock final : public Clock {
 public:
  Seconds now() const override { return now_; }
  int64_t wall_ms() const override { return int64_t{now_} * 1000; }
  int64_t skew() const override { return 0; }
  void step() { ++now_; }

 private:
  std::atomic<Seconds> now_{1'800'000'000};
};

inline RuntimeOptions one_ring_port(std::vector<unsigned> cores = {}) {
  return {.ports = {{.interface = "rings", .driver = Driver::rings}}, .cores = std::move(cores)};
}

// The workers must be running.
inline void configure(server::Server& server, const Workload& workload) {
  const server::CommitThreads committing(server);
  server.load(server_network(), {0, 3, 0, 1, 2, 0, 0, 0, 0, 1});
  server.apply({"[[port]]\ninterface = 'eth0'\n" + workload.config(), "the workload"});
  for (unsigned worker = 0; worker < server.worker_count(); ++worker)
    server.workers().reserve(worker, workload.leases + Chunk::slot_count);
  server.workers().set_serving(true);
}

enum class Storage : uint8_t { none, disk };

// A server with one worker, which a `Feeder` gives the requests of a peer.
template <class Feeder>
class Stage {
 public:
  Stage(const Workload& workload, const std::string& directory, Storage storage = Storage::none,
        std::vector<unsigned> cores = {})
      // Valgrind has little address space.
      : store(directory,
              storage == Storage::disk ? StoreOptions() : StoreOptions{.row_bytes = 1 << 30}),
        runtime(one_ring_port(std::move(cores))),
        feeder(server.workers().handler(0), runtime.wire(0),
               [this, storage] { return storage == Storage::none && discard_changes(); }) {
    runtime.start(std::array<PacketHandler*, 1>{&feeder});
    configure(server, workload);
    if (storage == Storage::disk) committing_.emplace(server);
  }
  ~Stage() { runtime.stop(); }

  Reading boot(auto&& fleet, auto... options) {
    const Reading reading = feeder.run(fleet, options...);
    fleet.check();
    clock.step();  // a repeat within a second would write no change
    return reading;
  }

  Store store;
  SteppedClock clock;
  server::StoreIndex index{store};
  server::Server server{store, index, clock, {}};
  Runtime runtime;
  Feeder feeder;

 private:
  // In place of a store: a change counts as durable once the worker has handed it over.
  bool discard_changes() {
    Channel& channel = server.workers().channel(0);
    const size_t size = channel.changes.pop(changes_.data(), changes_.size());
    channel.durable += size;
    return size != 0;
  }

  std::optional<server::CommitThreads> committing_;
  Buffer changes_ = Buffer(server::WorkerPoolOptions().queue_bytes);
};

// The items are numbers, or JSON already.
std::string json_array(const auto& items) {
  std::string text;
  for (const auto& item : items) text += fmt::format("{}{}", text.empty() ? "" : ", ", item);
  return "[" + text + "]";
}

// The main() of a program that measures a workload with a store in the given directory.
inline int run_workload(std::span<char*> arguments,
                        void (*measure)(const Workload&, const std::string& directory)) {
  try {
    if (arguments.size() != 1 + Workload::word_count + 1)
      throw Error("the arguments are 4|6 LEASES HOSTS LINKS plain|varied EMPTY-DIR");
    measure(Workload::parse(arguments.subspan(1)), arguments.back());
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", arguments[0], error.what());
    return 1;
  }
}

}  // namespace leasehold::bench
