network = declare_dependency(
  dependencies: [kernel, threads],
  link_with: static_library('network',
    'guard_sockets.cc', 'socket_set.cc', 'sockets.cc', 'survey.cc', 'watcher.cc',
    dependencies: [kernel, mnl, threads]))
