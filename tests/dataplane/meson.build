test('dataplane',
  executable('dataplane_test',
    'allocation_test.cc',
    'durability4_test.cc',
    'life_cycle4_test.cc',
    'messages4_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
