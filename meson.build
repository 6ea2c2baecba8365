project('leasehold', 'cpp',
  version: '0.2.0',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'werror=true'])

cxx = meson.get_compiler('cpp')
add_project_arguments(
  '-fno-semantic-interposition', '-Wshadow', '-Wno-invalid-offsetof', '-Wno-missing-field-initializers',
  '-DLEASEHOLD_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp')

is_gcc = cxx.get_id() == 'gcc'
if not is_gcc
  # The stable_sort of libstdc++ 12 calls a function that the same library deprecates.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif

# GCC and Clang have no common way to tell the code which sanitizer is on.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DLEASEHOLD_SANITIZER', language: 'cpp')
endif
if get_option('b_sanitize') == 'thread'
  add_project_arguments('-DLEASEHOLD_THREAD_SANITIZER', language: 'cpp')
endif

if get_option('portable')
  add_project_arguments('-DLEASEHOLD_PORTABLE', language: 'cpp')
endif

root = declare_dependency(include_directories: include_directories('.'))

# Each library is compiled as one unit, so that the headers are parsed once. A name that is local to
# a file must therefore be unique in its library. Only what runs for each packet or each lease takes
# the time of full optimisation.
unity = ['unity=on', 'unity_size=1000']
is_release = get_option('buildtype') == 'release'
hot = unity
cold = unity + (is_release ? ['optimization=2'] : [])
seldom = unity + (is_release ? ['optimization=1'] : [])

threads = dependency('threads')
boost = dependency('boost', include_type: 'system')
fmt = dependency('fmt')
spdlog = dependency('spdlog')
json = dependency('nlohmann_json')
cli11 = dependency('CLI11')
# The sanitizers bring an allocator of their own.
jemalloc = declare_dependency()
if get_option('b_sanitize') == 'none'
  jemalloc = declare_dependency(
    dependencies: dependency('jemalloc'), sources: files('base/heap_options.cc'))
endif

programs = {}
subdir('base')
subdir('lease-db')
subdir('dataplane')
subdir('control')
subdir('tools')
subdir('bin')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
if get_option('tests') or get_option('fuzzers')
  subdir('tests/fuzz')
endif
if get_option('benchmarks')
  subdir('bench')
endif
