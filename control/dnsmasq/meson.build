# The lines alone, which the importer reads too.
dnsmasq_lines = declare_dependency(
  dependencies: config,
  link_with: static_library('dnsmasq_lines', 'fields.cc', 'host_line.cc', 'option_line.cc',
    dependencies: [config, fmt]))
