programs += {'leasectl': {
  'sources': files(
    'check.cc',
    'command.cc',
    'leases.cc',
    'main.cc',
    'output.cc',
    'pools.cc',
    'status.cc'),
  'dependencies': [cli11, config, http],
}}
