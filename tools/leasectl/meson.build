programs += {'leasectl': {
  'sources': files(
    'addresses.cc',
    'backup.cc',
    'check.cc',
    'cluster.cc',
    'command.cc',
    'config.cc',
    'events.cc',
    'hosts.cc',
    'leases.cc',
    'main.cc',
    'outcome.cc',
    'output.cc',
    'pools.cc',
    'status.cc'),
  'dependencies': [cli11, config, http, store],
}}
