test('events',
  executable('events_test', 'consumers_test.cc', 'events_test.cc', 'lease_file_test.cc',
    'sinks_test.cc',
    dependencies: [test_support, api, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)
