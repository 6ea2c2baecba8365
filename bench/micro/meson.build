google_benchmark = [dependency('benchmark'), cxx.find_library('benchmark_main')]

executable('commit', 'commit.cc', dependencies: [google_benchmark, store, jemalloc])
