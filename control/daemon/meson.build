# A library, so that tests can call these routes without a daemon.
address_routes = declare_dependency(
  dependencies: events,
  link_with: static_library('address_routes',
    'address_json.cc',
    'address_routes.cc',
    'change_json.cc',
    'export_route.cc',
    'import_route.cc',
    'parameters.cc',
    dependencies: events))

programs += {'leasehold': {
  'sources': files(
    'arguments.cc',
    'config_desk.cc',
    'config_routes.cc',
    'core_routes.cc',
    'daemon.cc',
    'decoded_json.cc',
    'disk_watch.cc',
    'explain_question.cc',
    'explain_routes.cc',
    'heap.cc',
    'host_routes.cc',
    'main.cc',
    'pool_routes.cc',
    'port_watch.cc',
    'premises.cc',
    'reflection.cc',
    'search_route.cc',
    'service_manager.cc',
    'signals.cc',
    'status_routes.cc',
    'store_routes.cc',
    'term.cc',
    'trace_route.cc',
    'watchdog.cc',
  ),
  'dependencies': [
    address_routes, advertising, api, cli11, cluster, core, dnsmasq, events, jemalloc, leasequery,
    monitoring, neighbour_sockets, network, page, preflight, privileges, rehearsal, runtime,
  ],
}}
