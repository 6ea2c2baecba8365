privileges = declare_dependency(
  dependencies: [values, threads],
  link_with: static_library('privileges',
    'capabilities.cc', 'every_thread.cc', 'ownership.cc', 'privileges.cc',
    dependencies: [values, threads]))
