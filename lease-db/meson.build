values = declare_dependency(
  include_directories: root,
  dependencies: fmt,
  link_with: static_library('values', 'address.cc', 'bytes.cc', 'change.cc', 'mac.cc',
    include_directories: root, dependencies: fmt))

store_dependencies = [values, dependency('lmdb'), dependency('libisal'), dependency('absl_flat_hash_map'),
  dependency('absl_btree')]
store = declare_dependency(
  dependencies: values,
  link_with: static_library('store',
    'backup.cc',
    'store.cc',
    'store/audit.cc',
    'store/backlog.cc',
    'store/batch.cc',
    'store/database.cc',
    'store/directory.cc',
    'store/documents.cc',
    'store/draft_file.cc',
    'store/dump.cc',
    'store/failure.cc',
    'store/journal.cc',
    'store/page_check.cc',
    'store/replacement.cc',
    'store/resident_pages.cc',
    'store/rows.cc',
    'store/schema.cc',
    'store/space.cc',
    'store/tail.cc',
    'store/writer.cc',
    'verify.cc',
    dependencies: store_dependencies))
