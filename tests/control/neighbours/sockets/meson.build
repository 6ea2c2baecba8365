test('neighbour_sockets',
  executable('neighbour_sockets_test', 'sockets_test.cc',
    dependencies: [gtest, neighbour_sockets],
    override_options: test_options),
  timeout: 120)
