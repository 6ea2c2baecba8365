cluster_sources = files(
  'checkpointer.cc',
  'compactor.cc',
  'etcd.cc',
  'event_archive.cc',
  'key_schema.cc',
  'leader_lease.cc',
  'leadership.cc',
  'log_entry.cc',
  'log_follower.cc',
  'log_writer.cc',
  'member.cc',
  'pool_claim.cc',
  'session.cc',
)
cluster = declare_dependency(
  dependencies: [server],
  link_with: static_library('cluster', cluster_sources,
    dependencies: [server, dependency('absl_strings'), dependency('libzstd')],
    override_options: cold))
