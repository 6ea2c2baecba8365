monitoring_dependencies = [cluster, events, runtime]
monitoring = declare_dependency(
  dependencies: monitoring_dependencies,
  link_with: static_library('monitoring',
    'exposition.cc',
    'health.cc',
    'metrics.cc',
    'pool_map.cc',
    'pool_use.cc',
    'readings.cc',
    dependencies: monitoring_dependencies))
