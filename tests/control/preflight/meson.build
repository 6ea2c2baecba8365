test('preflight',
  executable('preflight_test', 'preflight_test.cc',
    dependencies: [gtest, preflight],
    override_options: test_options),
  protocol: 'gtest')
