programs += {'leasehold': {
  'sources': files(
    'arguments.cc',
    'core_routes.cc',
    'daemon.cc',
    'disk_watch.cc',
    'heap.cc',
    'main.cc',
    'port_watch.cc',
    'premises.cc',
    'reflection.cc',
    'service_manager.cc',
    'signals.cc',
    'status_routes.cc',
    'term.cc',
    'watchdog.cc',
  ),
  'dependencies': [
    advertising, api, cli11, cluster, core, dnsmasq, events, jemalloc, leasequery, monitoring,
    neighbour_sockets, network, page, preflight, privileges, routes, runtime,
  ],
}}
