test('lease-db',
  executable('lease_db_test', 'faults_test.cc', 'store_test.cc', 'values_test.cc',
    dependencies: [gtest, store, dependency('libisal'), threads], override_options: test_options),
  protocol: 'gtest', timeout: 600)
