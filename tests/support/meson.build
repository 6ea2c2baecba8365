test_support = declare_dependency(
  dependencies: core,
  link_with: static_library('test_support',
    'actor.cc',
    'client4.cc',
    'client6.cc',
    'frames.cc',
    'promise_checker.cc',
    'test_server.cc',
    dependencies: core, override_options: test_options))
