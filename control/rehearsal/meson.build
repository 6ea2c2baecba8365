rehearsal = declare_dependency(
  dependencies: config,
  link_with: static_library('rehearsal', 'decoded.cc', 'rehearsal.cc', 'shadow.cc',
    dependencies: [config, fmt]))
