cluster_dependencies = [core, api, dependency('absl_strings'), dependency('libzstd')]
cluster = declare_dependency(
  dependencies: cluster_dependencies,
  link_with: static_library('cluster',
    'checkpointer.cc',
    'cluster_routes.cc',
    'etcd.cc',
    'follower.cc',
    'layout.cc',
    'log_writer.cc',
    'mandate.cc',
    'member.cc',
    'office.cc',
    'parcel.cc',
    'pool_claim.cc',
    'session.cc',
    dependencies: cluster_dependencies))
