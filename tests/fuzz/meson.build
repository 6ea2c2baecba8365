# A fuzzer is NAME_fuzzer.cc and a line here.
clients = files('../support/client4.cc', '../support/client6.cc', '../support/frames.cc')

fuzzers = {
  'config': {'needs': [config, dependency('tomlplusplus', include_type: 'system')]},
  'dnsmasq_files': {'needs': [services]},
  'frames': {'needs': [services], 'also': clients},
  'http': {'needs': [http]},
  'import_config': {'needs': [importer]},
  'inventory': {'needs': [formats]},
  'lease_files': {'needs': [formats]},
  'messages': {'needs': [explain, services], 'also': clients},
  'store': {'needs': [cluster, dependency('libisal')]},
}

foreach name, fuzzer : fuzzers
  sources = [name + '_fuzzer.cc', 'entry.cc']
  arguments = '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())
  if get_option('fuzzers')
    executable(name, sources, fuzzer.get('also', []), dependencies: fuzzer['needs'],
      cpp_args: arguments, link_args: '-fsanitize=fuzzer')
  else
    # Only for the compile commands, which clang-tidy reads.
    static_library(name + '_fuzzer', sources, dependencies: fuzzer['needs'],
      cpp_args: arguments, build_by_default: false)
  endif
endforeach
