story = static_library('story',
  'checker.cc', 'client.cc', 'disk.cc', 'main.cc', 'node.cc', 'site.cc', 'story.cc',
  dependencies: test_support,
  override_options: get_option('b_sanitize') == 'none' ? ['optimization=1'] : [])

# LMDB is a shared library, and must find the disk's stand-ins in the program.
executable('simulator', link_whole: story, dependencies: test_support, export_dynamic: true)

# The same with planted bugs. Its copy of these sources takes the place of the libraries' own.
if get_option('b_sanitize') == 'none'
  planted = custom_target(
    input: [pure_sources, files('../../control/core/committer.cc', '../../lease-db/store/directory.cc',
      '../../lease-db/store/log_space.cc')],
    output: 'planted.cc',
    command: [find_program('python3'), files('plant_bugs.py'), '@OUTPUT@', '@INPUT@'])
  executable('simulator-with-bugs', planted, link_whole: story, dependencies: test_support,
    export_dynamic: true, override_options: test_options)
endif
