test('watch',
  executable('watch_test', 'holders_test.cc', 'observing_test.cc', 'probing_test.cc',
    'unknown_holders_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
