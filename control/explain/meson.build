explain_sources = files(
  'decoded.cc',
  'dry_run.cc',
  'explain_reply.cc',
  'explanation.cc',
  'setting_lines.cc',
  'shadow.cc',
  'synthetic_client.cc',
)
explain = declare_dependency(
  dependencies: [config],
  link_with: static_library('explain', explain_sources,
    dependencies: [config],
    override_options: seldom))
