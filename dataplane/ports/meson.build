ports_sources = files(
  'sizing.cc',
)
ports = declare_dependency(
  dependencies: [values],
  link_with: static_library('ports', ports_sources,
    dependencies: [values],
    override_options: cold))
