sys_sources = files(
  'atomic_write.cc',
  'log.cc',
  'periodic_thread.cc',
  'program.cc',
  'scheduling.cc',
  'warnings.cc',
  'network/guard_sockets.cc',
  'network/port_interfaces.cc',
  'network/socket_set.cc',
  'network/sockets.cc',
  'network/watcher.cc',
  'privileges/every_thread.cc',
  'privileges/ownership.cc',
  'privileges/privileges.cc',
)
sys = declare_dependency(
  dependencies: [dataplane, kernel, mnl, threads],
  link_with: static_library('sys', sys_sources,
    dependencies: [dataplane, kernel, mnl, threads, spdlog],
    override_options: seldom))
