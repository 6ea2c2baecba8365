logging = declare_dependency(
  dependencies: values,
  link_with: static_library('log', 'log.cc', 'warnings.cc', dependencies: [values, spdlog]))
