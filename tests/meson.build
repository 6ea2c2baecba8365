gtest = [dependency('gtest_main'), dependency('gmock')]
# Test bodies are long to optimise and short to run; the libraries under test keep their flags.
test_options = unity + ['optimization=0']
subdir('support')
subdir('simulator')
subdir('control')
subdir('tools')
subdir('e2e')
subdir('lease-db')
subdir('dataplane')
subdir('dataplane/runtime')
subdir('control/network')
subdir('control/preflight')
subdir('control/neighbours')
subdir('control/neighbours/sockets')
subdir('dataplane/allocation')
subdir('control/events')
subdir('control/cluster')
subdir('control/lease_files')
