test('leasestorm', executable('leasestorm-test', 'storm_test.cc', 'storm_settings_test.cc',
  dependencies: [storm_text, gtest], override_options: test_options))

test('import_config',
  executable('import_config_test', 'import_dhcpd_test.cc', 'import_dnsmasq_test.cc',
    'import_kea_test.cc',
    cpp_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    dependencies: [importer, test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)
