programs += {'leasehold': {
  'sources': files('arguments.cc', 'daemon.cc', 'main.cc', 'server_duid.cc', 'status_routes.cc'),
  'dependencies': [core, api, network, runtime, cli11, jemalloc],
}}
