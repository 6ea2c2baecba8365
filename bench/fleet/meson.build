workload = declare_dependency(
  dependencies: values,
  link_with: static_library('workload', 'workload.cc', dependencies: values))
fleet_dependencies = [workload, server, runtime, storm_core, jemalloc]
fleet = declare_dependency(
  dependencies: fleet_dependencies,
  link_with: static_library('fleet', 'bare_loop.cc', 'boot.cc', 'echo.cc', 'injector.cc',
    'meter.cc', 'scramble.cc', 'sync_gate.cc', dependencies: fleet_dependencies))

executable('fleet_config', 'fleet_config.cc', dependencies: workload)
executable('worker_rate', 'worker_rate.cc', dependencies: fleet)
executable('flood', 'flood.cc', dependencies: fleet)
executable('sustained', 'sustained.cc', dependencies: fleet)
executable('ack_latency', 'ack_latency.cc', dependencies: fleet)
executable('bare_echo', 'bare_echo.cc', dependencies: fleet)
executable('two_workers', 'two_workers.cc', dependencies: fleet)
