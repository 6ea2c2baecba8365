test('cluster',
  executable('cluster_test', 'cluster_test.cc', 'log_writer_test.cc',
    dependencies: [cluster, gtest], override_options: test_options),
  protocol: 'gtest')
