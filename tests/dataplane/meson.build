test('dataplane',
  executable('dataplane_test',
    'allocation_test.cc',
    'durability4_test.cc',
    'independent_servers_test.cc',
    'life_cycle4_test.cc',
    'messages4_test.cc',
    'overload_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)

test('dhcp6',
  executable('dhcp6_test',
    'dhcp6_exchanges_test.cc', 'dhcp6_identity_test.cc', 'dhcp6_messages_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)

test('captures',
  executable('captures_test', 'captures_test.cc',
    cpp_args: '-DLEASEHOLD_CAPTURES="@0@/../shared/captures"'.format(meson.project_source_root()),
    dependencies: [test_support, gtest, dependency('libpcap')], override_options: test_options),
  protocol: 'gtest', timeout: 600)

test('boot',
  executable('boot_test', 'boot_test.cc', 'recognition_test.cc', 'simd_test.cc',
    dependencies: [test_support, gtest], override_options: test_options),
  protocol: 'gtest', timeout: 600)
