pure_dependencies = [values, boost, dependency('libxxhash')]
dataplane = declare_dependency(
  dependencies: pure_dependencies,
  link_with: static_library('dataplane',
    'engine/doorbell.cc',
    'snapshot/option_set.cc',
    dependencies: pure_dependencies))
subdir('runtime')
