test('dataplane',
  executable('dataplane_test',
    'durability4_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
