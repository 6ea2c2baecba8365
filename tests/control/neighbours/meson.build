test('watch',
  executable('watch_test', 'observing_test.cc', 'probing_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
