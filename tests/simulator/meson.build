scenarios = static_library('scenarios',
  'checker.cc', 'client.cc', 'disk.cc', 'main.cc', 'node.cc', 'scenario.cc', 'site.cc',
  dependencies: test_support,
  override_options: seldom)

# LMDB is a shared library, and must find the disk's stand-ins in the program.
executable('simulator', link_whole: scenarios, dependencies: test_support, export_dynamic: true)

# The same with fault points. Its copy of these libraries takes the place of the usual ones.
if get_option('b_sanitize') == 'none'
  with_bugs = []
  foreach name, sources : {'dataplane': pure_sources, 'store': store_sources, 'server': server_sources}
    with_bugs += static_library(name + '-with-bugs', sources, cpp_args: '-DLEASEHOLD_FAULT_POINTS',
      dependencies: [server, store_dependencies], override_options: test_options)
  endforeach
  executable('simulator-with-bugs', 'fault_points.cc', cpp_args: '-DLEASEHOLD_FAULT_POINTS',
    link_whole: [scenarios, with_bugs], dependencies: test_support, export_dynamic: true)
endif
