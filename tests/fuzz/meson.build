# A fuzzer is NAME_fuzzer.cc and a line here. Those that need a little of the core or of the test
# support borrow its sources, since building the whole would double the time of tools/fuzz.
topology = files('../../control/core/compile.cc', '../../control/core/links.cc',
  '../../control/core/unknown_holders.cc')
clients = files('../support/client4.cc', '../support/client6.cc', '../support/frames.cc')
neighbour_messages = files(
  '../../control/advertising/advertisement.cc', '../../control/neighbours/sockets/messages.cc')
mirror = files('../../control/core/host_checks.cc', '../../control/dnsmasq/listed_hosts.cc',
  '../../control/dnsmasq/mirror.cc')
leasequery_answers = files('../../control/leasequery/answer4.cc',
  '../../control/leasequery/answer6.cc', '../../control/leasequery/bindings.cc')
parcels = files('../../control/cluster/parcel.cc')

fuzzers = {
  'config': {'needs': [config, dependency('tomlplusplus', include_type: 'system')]},
  'dnsmasq_files': {'needs': [dnsmasq_lines], 'borrows': mirror},
  'frames': {'needs': [config, store], 'borrows': [topology, clients, neighbour_messages]},
  'http': {'needs': [http]},
  'import_config': {'needs': [importer]},
  'lease_files': {'needs': [lease_files]},
  'messages': {'needs': [rehearsal, store, dependency('absl_btree')],
    'borrows': [topology, clients, leasequery_answers]},
  'store': {'needs': [store, dependency('libisal'), dependency('libzstd')], 'borrows': parcels},
}

foreach name, fuzzer : fuzzers
  sources = [name + '_fuzzer.cc', 'entry.cc']
  arguments = '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())
  if get_option('fuzzers')
    executable(name, sources, fuzzer.get('borrows', []), dependencies: fuzzer['needs'],
      cpp_args: arguments, link_args: '-fsanitize=fuzzer')
  else
    # Only for the compile commands, which clang-tidy reads.
    static_library(name + '_fuzzer', sources, dependencies: fuzzer['needs'],
      cpp_args: arguments, build_by_default: false)
  endif
endforeach
