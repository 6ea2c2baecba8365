test('lease_files',
  executable('lease_files_test', 'formats_test.cc',
    dependencies: [lease_files, gtest], override_options: test_options),
  protocol: 'gtest')

test('import',
  executable('import_test', 'import_test.cc',
    dependencies: [test_support, routes, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)
