fleet_dependencies = [core, runtime, storm_core, jemalloc]
fleet = declare_dependency(
  dependencies: fleet_dependencies,
  link_with: static_library('fleet', 'bare_loop.cc', 'meter.cc', 'workload.cc',
    dependencies: fleet_dependencies))

executable('worker_rate', 'worker_rate.cc', dependencies: fleet)
executable('bare_echo', 'bare_echo.cc', dependencies: runtime)
executable('two_workers', 'two_workers.cc', dependencies: fleet)
