test('lease_files',
  executable('lease_files_test', 'formats_test.cc',
    dependencies: [formats, gtest], override_options: test_options),
  protocol: 'gtest')

test('import',
  executable('import_test', 'import_test.cc',
    dependencies: [test_support, api, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)
