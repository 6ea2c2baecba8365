leasequery = declare_dependency(
  dependencies: core,
  link_with: static_library('leasequery', 'answer4.cc', 'answer6.cc', 'bindings.cc', 'responder.cc',
    dependencies: [core, dependency('absl_btree')]))
