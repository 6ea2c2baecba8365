base_sources = files(
  'address.cc',
  'bytes.cc',
  'json.cc',
  'text.cc',
  'text_file.cc',
)
base = declare_dependency(
  dependencies: [root, fmt, json],
  link_with: static_library('base', base_sources,
    dependencies: [root, fmt, json],
    override_options: hot))
