test('neighbour_sockets',
  executable('neighbour_sockets_test', 'sockets_test.cc',
    dependencies: [gtest, services],
    override_options: test_options),
  timeout: 120)
