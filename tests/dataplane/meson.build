programs_of_dataplane = {
  'dataplane': {'sources': [
    'allocation_test.cc',
    'borrowed_buffers_test.cc',
    'durability4_test.cc',
    'independent_servers_test.cc',
    'life_cycle4_test.cc',
    'messages4_test.cc',
    'overload_test.cc']},
  'dhcp6': {'sources': ['dhcp6_exchanges_test.cc', 'dhcp6_identity_test.cc', 'dhcp6_messages_test.cc']},
  'captures': {
    'sources': 'captures_test.cc',
    'arguments': '-DLEASEHOLD_CAPTURES="@0@/../shared/captures"'.format(meson.project_source_root()),
    'needs': dependency('libpcap')},
  'boot': {'sources': ['boot_test.cc', 'own_values_test.cc', 'recognition_test.cc', 'stage_test.cc']},
  'decisions': {'sources': ['decisions_test.cc', 'properties/fair_table_test.cc'], 'needs': services},
  'properties': {
    'sources': ['properties/allocator_test.cc', 'properties/codec_test.cc',
      'properties/fast_path_test.cc', 'properties/fleet.cc', 'properties/probe_cache_test.cc'],
    'needs': services},
}

# The packet path as -Dportable=true builds it. Linked first, it takes the place of the usual one.
portable_dataplane = static_library('portable_dataplane', pure_sources,
  cpp_args: '-DLEASEHOLD_PORTABLE', dependencies: pure_dependencies,
  override_options: hot)

foreach name, program : programs_of_dataplane
  needs = [test_support, gtest, program.get('needs', [])]
  usual = executable(name + '_test', program['sources'], cpp_args: program.get('arguments', []),
    dependencies: needs, override_options: test_options)
  portable = executable(name + '_portable_test', link_whole: portable_dataplane,
    objects: usual.extract_all_objects(recursive: false), dependencies: needs)
  test(name, usual, protocol: 'gtest', timeout: 600)
  test(name + '-portable', portable, protocol: 'gtest', timeout: 600)
endforeach

# These compare vector code with plain code themselves.
shortcuts = executable('shortcuts_test', 'properties/relay_patterns_test.cc',
  'properties/shortcuts_test.cc', 'properties/simd_test.cc',
  dependencies: [dataplane, gtest], override_options: test_options)
test('shortcuts', shortcuts, protocol: 'gtest')
