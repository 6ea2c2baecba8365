programs += {'leasehold': {
  'sources': files(
    'arguments.cc',
    'change_json.cc',
    'config_desk.cc',
    'config_routes.cc',
    'daemon.cc',
    'host_routes.cc',
    'main.cc',
    'server_duid.cc',
    'status_routes.cc',
  ),
  'dependencies': [core, api, events, neighbour_sockets, network, runtime, cli11, jemalloc],
}}
