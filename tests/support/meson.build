test_support = declare_dependency(
  dependencies: server,
  link_with: static_library('test_support',
    'client4.cc',
    'client6.cc',
    'exchanges.cc',
    'frames.cc',
    'test_server.cc',
    dependencies: server, override_options: test_options))
