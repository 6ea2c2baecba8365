preflight = declare_dependency(
  dependencies: [config, kernel],
  link_with: static_library('preflight',
    'cores.cc', 'data_directory.cc', 'device_files.cc', 'hugepages.cc', 'machine.cc',
    'pci_device.cc', 'preflight.cc', 'privileges.cc', 'report.cc', 'resources.cc', 'vendors.cc',
    'vfio.cc',
    dependencies: [config, kernel]))
