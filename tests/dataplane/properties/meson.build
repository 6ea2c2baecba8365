test('properties',
  executable('properties_test', 'allocator_test.cc', 'codec_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
