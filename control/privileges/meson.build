privileges = declare_dependency(
  dependencies: [kernel, threads],
  link_with: static_library('privileges',
    'every_thread.cc', 'ownership.cc', 'privileges.cc',
    dependencies: [kernel, threads]))
