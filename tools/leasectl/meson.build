subdir('import')

leasectl_dependencies = [daemon_start, explain, importer, services, dependency('libpcap'),
  dependency('simdjson')]
leasectl_commands = static_library('leasectl-commands',
  'addresses.cc',
  'backup.cc',
  'capture.cc',
  'changes.cc',
  'check.cc',
  'cluster.cc',
  'command.cc',
  'config.cc',
  'events.cc',
  'explain.cc',
  'export_leases.cc',
  'hosts.cc',
  'import_config.cc',
  'import_hosts.cc',
  'import_leases.cc',
  'leases.cc',
  'offline_import.cc',
  'outcome.cc',
  'output.cc',
  'pages.cc',
  'pcapng.cc',
  'pools.cc',
  'progress_bar.cc',
  'release.cc',
  'restore.cc',
  'shadow.cc',
  'status.cc',
  'subnets.cc',
  'trace.cc',
  'until.cc',
  dependencies: leasectl_dependencies,
  override_options: cold)

# CLI11 is slow to optimise.
programs += {'leasectl': {
  'sources': files('main.cc'),
  'dependencies': [declare_dependency(link_with: leasectl_commands), cli11, leasectl_dependencies],
  'options': ['optimization=0'],
}}
