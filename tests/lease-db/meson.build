test('lease-db',
  executable('lease_db_test', 'backup_test.cc', 'faults_test.cc', 'log_test.cc',
    'store_test.cc', 'values_test.cc',
    cpp_args: '-DHERE="@0@"'.format(meson.current_source_dir()),
    dependencies: [gtest, store, dependency('libisal'), dependency('lmdb'), threads],
    override_options: test_options),
  protocol: 'gtest', timeout: 600)
