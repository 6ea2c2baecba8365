lease_files = declare_dependency(
  dependencies: values,
  link_with: static_library('lease_files',
    'dnsmasq.cc',
    'record.cc',
    dependencies: values))
