# The lines alone, which the importer reads too.
dnsmasq_lines = declare_dependency(
  dependencies: config,
  link_with: static_library('dnsmasq_lines', 'fields.cc', 'host_line.cc', 'option_line.cc',
    dependencies: [config, fmt]))

dnsmasq = declare_dependency(
  dependencies: [core, dnsmasq_lines],
  link_with: static_library('dnsmasq',
    'file_watch.cc', 'files.cc', 'follower.cc', 'listed_hosts.cc', 'mirror.cc',
    dependencies: [core, dnsmasq_lines]))
