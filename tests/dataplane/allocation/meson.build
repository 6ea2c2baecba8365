# A program of its own, since it stands in for malloc.
test('allocation',
  executable('allocation_test', 'allocation_test.cc', 'heap_watch.cc',
    dependencies: [gtest, test_support, runtime, storm_core],
    override_options: test_options),
  timeout: 600)
