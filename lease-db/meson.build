# The change record alone, which the packet path writes too.
values = declare_dependency(
  dependencies: base,
  link_with: static_library('change', 'change.cc', dependencies: base))

store_dependencies = [dependency('lmdb'), dependency('libisal'), dependency('absl_flat_hash_map'),
  dependency('absl_btree')]
store_sources = files(
  'backup.cc',
  'data_directory.cc',
  'store.cc',
  'verify.cc',
  'store/audit.cc',
  'store/backlog.cc',
  'store/batch.cc',
  'store/checksum.cc',
  'store/commit.cc',
  'store/commit_queue.cc',
  'store/compaction.cc',
  'store/contents.cc',
  'store/database.cc',
  'store/directory.cc',
  'store/documents.cc',
  'store/draft_file.cc',
  'store/dump.cc',
  'store/failure.cc',
  'store/journal.cc',
  'store/log_file.cc',
  'store/log_space.cc',
  'store/memtable.cc',
  'store/page_check.cc',
  'store/replacement.cc',
  'store/resident_pages.cc',
  'store/rows.cc',
  'store/schema.cc',
  'store/space.cc',
  'store/staging.cc',
  'store/writer.cc',
)
store = declare_dependency(
  dependencies: [values],
  link_with: static_library('store', store_sources,
    dependencies: [values, store_dependencies],
    override_options: hot))
