# The fleet does no I/O, so that it can be driven over any transport.
storm_core = declare_dependency(
  dependencies: values,
  link_with: static_library('storm-core',
    'checksum.cc', 'dhcp4.cc', 'dhcp6.cc', 'echo.cc', 'fleet.cc', 'frame.cc', 'neighbours.cc',
    'client_types.cc', 'run_counters.cc',
    dependencies: values))

# Neither runs per packet, and their headers are slow to optimise.
storm_text = declare_dependency(
  dependencies: storm_core,
  link_with: static_library('storm-text', 'report.cc', 'settings.cc',
    dependencies: [storm_core, cli11, json], override_options: unity + ['optimization=0']))

programs += {'leasestorm': {
  'sources': files('main.cc', 'memif_channel.cc', 'memif_port.cc', 'packet_port.cc', 'run.cc'),
  'dependencies': [storm_text],
  'options': [],
}}
