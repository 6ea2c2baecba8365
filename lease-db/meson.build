values = declare_dependency(
  include_directories: root,
  dependencies: fmt,
  link_with: static_library('values', 'address.cc', 'bytes.cc', 'change.cc', 'mac.cc',
    include_directories: root, dependencies: fmt))
