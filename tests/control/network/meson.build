test('network',
  executable('network_test', 'network_test.cc',
    dependencies: [gtest, sys],
    override_options: test_options),
  timeout: 120)
