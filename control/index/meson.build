store_index = declare_dependency(
  dependencies: [dataplane, store],
  link_with: static_library('store_index', 'journal_index.cc', 'row_index.cc', 'store_index.cc',
    dependencies: [dataplane, store]))
