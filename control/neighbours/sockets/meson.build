neighbour_sockets_dependencies = [dataplane, network, mnl, threads]
neighbour_sockets = declare_dependency(
  dependencies: neighbour_sockets_dependencies,
  link_with: static_library('neighbour_sockets',
    'filters.cc',
    'listener.cc',
    'messages.cc',
    'pinger.cc',
    'socket_prober.cc',
    dependencies: neighbour_sockets_dependencies))
