test('config', executable('config_test', 'config_test.cc', 'config_options_test.cc',
  'config_api_test.cc', 'config_cluster_test.cc', 'config_plain_test.cc', 'config_merge_test.cc',
  'config_host_tables_test.cc', 'config_pair_test.cc', 'config_port_test.cc',
  cpp_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [config, gtest], override_options: test_options), timeout: 300)

test('api', executable('api_test', 'api_test.cc', 'api_leasectl_test.cc', 'api_tcp_test.cc',
  cpp_args: '-DLEASECTL="@0@"'.format(meson.project_build_root() / 'bin/leasectl'),
  dependencies: [api, gtest], override_options: test_options), timeout: 300)

test('lease_clock', executable('lease_clock_test', 'lease_clock_test.cc',
  dependencies: [server, gtest], override_options: test_options))

test('draining',
  executable('draining_test', 'draining_test.cc', 'apply_test.cc', 'hidden_urls_test.cc',
    dependencies: [test_support, api, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)

test('release',
  executable('release_test', 'release_test.cc', 'index_test.cc',
    dependencies: [test_support, api, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)

test('pair',
  executable('pair_test', 'pair_test.cc',
    dependencies: [test_support, api, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 300)

test('advertising', executable('advertising_test', 'advertising_test.cc',
  dependencies: [services, gtest], override_options: test_options))

foreach name : ['boot_once', 'dnsmasq', 'leasequery']
  test(name,
    executable(name + '_test', name + '_test.cc',
      dependencies: [test_support, services, gtest], override_options: test_options),
    protocol: 'gtest', timeout: 300)
endforeach
