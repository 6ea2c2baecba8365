preflight = declare_dependency(
  dependencies: [config, kernel, ports],
  link_with: static_library('preflight',
    'preflight/cores.cc',
    'preflight/data_directory.cc',
    'preflight/device_files.cc',
    'preflight/hugepages.cc',
    'preflight/machine.cc',
    'preflight/pci_device.cc',
    'preflight/preflight.cc',
    'preflight/privileges.cc',
    'preflight/report.cc',
    'preflight/resources.cc',
    'preflight/vendors.cc',
    'preflight/vfio.cc',
    dependencies: [config, kernel, ports],
    override_options: seldom))

# CLI11 is slow to optimise.
daemon_arguments = declare_dependency(
  link_with: static_library('daemon-arguments', 'arguments.cc', dependencies: [base, cli11],
    override_options: ['optimization=0']))

# The start of a server without its ports, which leasectl does too.
daemon_start = declare_dependency(
  dependencies: services,
  link_with: static_library('daemon-start', 'config_loader.cc', 'offline_server.cc',
    dependencies: services,
    override_options: seldom))

daemon_sources = files(
  'active_server.cc',
  'api_credentials.cc',
  'api_url.cc',
  'claim_checker.cc',
  'daemon.cc',
  'disk_watch.cc',
  'heap.cc',
  'peer_watch.cc',
  'pool_claimer.cc',
  'port_watch.cc',
  'service_manager.cc',
  'signals.cc',
  'standby_view.cc',
  'warm_tables.cc',
  'watchdog.cc',
)
daemon = declare_dependency(
  dependencies: [api, daemon_start],
  link_with: static_library('daemon', daemon_sources,
    dependencies: api,
    override_options: seldom))

programs += {'leasehold': {
  'sources': files('main.cc'),
  'dependencies': [daemon, jemalloc, preflight, daemon_arguments],
  'options': seldom,
}}
