test('runtime',
  executable('runtime_test', 'cores_test.cc', 'drivers_test.cc', 'sizing_test.cc', 'twin_test.cc',
    'worker_test.cc',
    dependencies: [gtest, runtime, kernel, dependency('libbpf')],
    override_options: test_options),
  timeout: 300)
