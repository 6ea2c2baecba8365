mnl = dependency('libmnl')
kernel_sources = files(
  'capabilities.cc',
  'cores.cc',
  'ethtool.cc',
  'interfaces.cc',
  'kernel_tap.cc',
  'netlink.cc',
  'own_sockets.cc',
  'pci.cc',
)
kernel = declare_dependency(
  dependencies: [values],
  link_with: static_library('kernel', kernel_sources,
    dependencies: [values, mnl, dependency('libxxhash')],
    override_options: cold))
