test('runtime',
  executable('runtime_test', 'drivers_test.cc', 'worker_test.cc',
    dependencies: [gtest, runtime, kernel, dependency('libbpf')],
    override_options: test_options),
  timeout: 300)
