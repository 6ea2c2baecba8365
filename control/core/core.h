#pragma once

#include "control/core/configurator.h"
#include "control/core/drain_survey.h"
#include "control/core/trace_hub.h"
#include "control/index/store_index.h"
#include "control/neighbours/reclaimer.h"
#include "control/neighbours/watch.h"

namespace leasehold {

struct CoreOptions {
  CrewOptions crew;
  std::function<void()> pump;  // see Waiter
  WatchOptions watch;
  CommitOptions commit;
};

// The whole server but for its ports, threads and sockets. The daemon gives each worker, the
// committer, the watch and tick() a thread; a test runs them in turn.
struct Core {
  Core(Store& opened, StoreIndex& its_index, const Clock& lease_clock, const CoreOptions& options)
      : store(opened),
        index(its_index),
        clock(lease_clock),
        waiter(options.pump),
        crew(options.crew, clock, waiter),
        committer(store, crew, clock, waiter, options.commit),
        publisher(crew, store, options.crew.seed),
        configurator(store, committer, publisher, clock, options.crew.workers),
        watch(*this, options.watch) {}

  // The control side's own duties. They never wait; call this several times a second.
  void tick() {
    crew.supply_memory();
    if (crew.is_serving()) crew.expire(clock.now());
  }

  Store& store;
  StoreIndex& index;
  const Clock& clock;
  Waiter waiter;
  Crew crew;
  Committer committer;
  Publisher publisher;
  Configurator configurator;
  DrainSurvey draining{store, crew, publisher};
  Reclaimer reclaimer{store, crew, publisher, clock};
  TraceHub traces{crew};
  Watch watch;
};

}  // namespace leasehold
