core_dependencies = [dataplane, store, config, logging, json, threads]
core = declare_dependency(
  dependencies: core_dependencies,
  link_with: static_library('core',
    'archive.cc',
    'committer.cc',
    'compile.cc',
    'configurator.cc',
    'crew.cc',
    'drain_survey.cc',
    'duty.cc',
    'host_change.cc',
    'impact.cc',
    'lease_clock.cc',
    'leftovers.cc',
    'links.cc',
    'publisher.cc',
    'waiter.cc',
    dependencies: core_dependencies))
