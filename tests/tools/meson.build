test('leasestorm', executable('leasestorm-test', 'storm_test.cc', 'storm_settings_test.cc',
  dependencies: [storm_text, gtest], override_options: test_options))
