test('preflight',
  executable('preflight_test', 'cards_test.cc', 'preflight_test.cc', 'resources_test.cc',
    dependencies: [gtest, preflight],
    override_options: test_options),
  protocol: 'gtest')
