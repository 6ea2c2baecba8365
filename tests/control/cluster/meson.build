test('cluster',
  executable('cluster_test', 'cluster_test.cc', 'grace_test.cc', 'log_writer_test.cc',
    'roster_test.cc', 'write_behind_test.cc',
    dependencies: [cluster, gtest, test_support], override_options: test_options),
  protocol: 'gtest')
